instances:
  - {family: reduce.reduce, op: [sum, min, max, dot], dtype: [f32, f64]}
  - {family: reduce.reduce, op: sum, dtype: [i32, i64]}
  - {family: reduce.by_key, key_dtype: [i32, u32], dtype: [f32, i32]}
  - {family: reduce.by_key, key_dtype: [i64, u64], dtype: [f64, i64]}
