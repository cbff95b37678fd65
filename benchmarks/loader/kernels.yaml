instances:
  - family: compaction.filter
  - family: histogram.histogram
  - family: sparse.spmv_csr
    structure: [auto, row_thread]
