families: [updates]
instances:
  - {family: sparse.coo_to_csr, dtype: f64}
  - {family: sparse.csr_plan, dtype: f64}
  - {family: sparse.spmv_plan, dtype: f64}
  - {family: reduce.reduce, op: dot, dtype: f64}
  - {family: cg.start}
  - {family: cg.advance}
  - {family: cg.turn}
