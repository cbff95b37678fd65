families: [.]
instances:
  - {family: test.row_sums, dtype: [f32, f64]}
