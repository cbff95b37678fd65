instances:
  - family: sort.radix_pairs
    dtype: [i32, u32]
    numbered: [false, true]
  - {family: sort.radix_pairs, dtype: [i64, u64], order: [ascending, descending], value_dtype: i64}
  - {family: sort.radix_pairs, dtype: [f32, f64], order: [ascending, descending]}
  - {family: sort.radix_pairs, dtype: u32, keys_only: true}
