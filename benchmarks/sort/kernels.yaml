instances:
  - {family: sort.radix_pairs, dtype: u32}
