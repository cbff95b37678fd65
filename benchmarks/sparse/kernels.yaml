# The types are those of the conformance tests, so that the CPU code comes from the cache.
instances:
  - {family: sparse.spmv_csr, dtype: [f32, f16, f64]}
  - {family: sparse.spmv_coo, dtype: [f32, f16, f64]}
  - {family: sparse.spmv_ell, dtype: [f32, f16, f64]}
  - {family: sparse.spmv_sell, dtype: [f32, f16, f64]}
  - {family: sparse.spmm_csr, dtype: [f32, f16, f64]}
  - {family: sparse.spmv_csr, index_dtype: i64, dtype: [f32, bf16]}
  - {family: sparse.spmv_coo, index_dtype: i64, dtype: bf16}
  - {family: sparse.spmm_csr, index_dtype: i64, dtype: bf16}
  - {family: sparse.coo_to_csr}
  - {family: sparse.csr_plan, dtype: [f32, f64]}
  - {family: sparse.spmv_plan, dtype: [f32, f64]}
