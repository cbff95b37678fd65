instances:
  - {family: sparse.csr_plan, dtype: f64}
  - {family: sparse.spmv_plan, dtype: f64}
