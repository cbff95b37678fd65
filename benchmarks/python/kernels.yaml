instances:
  - {family: sparse.spmv_csr, dtype: [f32, f64]}
  - {family: scan.prefix_sum}
  - {family: histogram.histogram}
  - {family: compaction.select, predicate: greater}
  - {family: sort.radix_pairs}
