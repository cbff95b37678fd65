instances:
  - {family: reduce.reduce, op: [sum, min, max, dot], dtype: [f32, f64]}
  - {family: reduce.reduce, op: [sum, max], dtype: i32}
  - {family: reduce.reduce, op: [min, dot], dtype: i64}
  # Tiles so small that short inputs have many blocks, each with many tiles.
  - {family: reduce.reduce, threads: 32, vectors: 2}
  # Each width of key with each width of value.
  - {family: reduce.by_key, key_dtype: i32, dtype: [f32, i64]}
  - {family: reduce.by_key, key_dtype: u64, dtype: [f64, i32]}
  # Tiles so small that the look-back tree is deep.
  - {family: reduce.by_key, key_dtype: i64, dtype: f32, threads: 32, items: 4}
  - {family: reduce.by_key, key_dtype: u32, dtype: i32, threads: 32, items: 4}
