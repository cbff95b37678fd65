instances:
  - {family: sparse.spmv_csr, structure: [auto, row_thread, row_warp], dtype: [f32, f16, f64]}
  - family: sparse.spmv_coo
    structure: [auto, element_thread, row_thread]
    dtype: [f32, f16, f64]
    exclude: [{structure: element_thread, dtype: f16}, {structure: element_thread, dtype: f64}]
  - {family: sparse.spmv_ell, structure: [auto, row_thread], dtype: [f32, f16, f64]}
  - {family: sparse.spmv_sell, structure: [auto, row_thread], dtype: [f32, f16, f64]}
  - {family: sparse.spmm_csr, structure: [auto, row_column_thread], dtype: [f32, f16, f64]}
  - {family: sparse.coo_to_csr, dtype: [f32, f64]}
  - {family: sparse.csr_plan, dtype: [f32, f64]}
  - {family: sparse.spmv_plan, dtype: [f32, f64]}
  # A sample of bf16 and of i64 indices. They combine with every structure and dtype.
  - {family: sparse.spmv_csr, dtype: [f32, f64, bf16], index_dtype: i64}
  - {family: sparse.spmv_coo, index_dtype: i64}
  - {family: sparse.spmm_csr, dtype: [f32, bf16], index_dtype: i64}
