instances:
  - family: sort.radix_pairs
    dtype: [i32, u32]
  # Small tiles, so that short inputs have many.
  - family: sort.radix_pairs
    numbered: true
    threads: 256
    items: 5
  - {family: sort.radix_pairs, dtype: i64, value_dtype: i64, threads: 256, items: 5}
  # Each other type of key, and each other size of pair.
  - {family: sort.radix_pairs, dtype: u32, order: descending, keys_only: true}
  - {family: sort.radix_pairs, dtype: u64, order: descending}
  - {family: sort.radix_pairs, dtype: f32, order: descending, value_dtype: i64, numbered: true}
  - {family: sort.radix_pairs, dtype: f64, keys_only: true}
