instances:
  - {family: reduce.reduce, op: [sum, min], dtype: f32}
  - {family: reduce.reduce, op: dot, dtype: f64}
  - {family: reduce.by_key, key_dtype: i32, dtype: f32}
  - {family: reduce.by_key, key_dtype: i64, dtype: f64}
