instances:
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    dtype: [f32, i32, u32]
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    accumulation_dtype: f32
  - {family: scan.prefix_sum, dtype: f64}
  - {family: scan.prefix_sum, dtype: [i64, u64], mode: exclusive}
