instances:
  - {family: sort.radix_pairs, dtype: u64, value_dtype: i64}
  - {family: reduce.by_key, key_dtype: u64, dtype: i64}
