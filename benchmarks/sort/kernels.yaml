instances:
  - {family: sort.radix_pairs, dtype: [u32, u64, f32]}
  - {family: sort.radix_pairs, dtype: u32, keys_only: true}
