instances:
  - family: sparse.spmv_csr
    dtype: f64
