instances:
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    dtype: [f32, i32, u32]
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    accumulation_dtype: f32
