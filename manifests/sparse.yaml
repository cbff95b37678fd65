instances:
  - {family: sparse.spmv_csr, structure: [auto, row_thread, row_warp], dtype: [f32, f16, f64]}
