instances:
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    dtype: [f32, i32, u32, f64, i64, u64]
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    accumulation_dtype: f32
