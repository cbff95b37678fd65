families: [sum]
instances:
  - {family: demo.sum, dtype: [f32, i64]}
