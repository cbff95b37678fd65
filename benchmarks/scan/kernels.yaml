instances:
  - {family: scan.prefix_sum, dtype: [f32, f64]}
  - {family: scan.prefix_sum, dtype: [u32, u64], mode: exclusive}
