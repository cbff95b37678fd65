instances:
  - {family: sort.radix_pairs, dtype: u32, threads: tune, items: tune}
