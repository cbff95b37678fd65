instances:
  - {family: scan.prefix_sum, dtype: f32}
  - {family: scan.prefix_sum, dtype: u32, mode: exclusive}
