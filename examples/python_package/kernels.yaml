families: [kernels]
instances:
  - {family: leaky.relu, dtype: [f32, f64]}
