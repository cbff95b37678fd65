instances:
  - family: reduce.reduce
    op: [sum, min, max, dot]
    dtype: [f32, f64, i32, i64]
  - family: reduce.by_key
    key_dtype: [i32, u32, i64, u64]
    dtype: [f32, f64, i32, i64]
