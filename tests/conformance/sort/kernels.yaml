instances:
  - family: sort.radix_pairs
    dtype: [i32, u32]
  # Small tiles, so that short inputs have many.
  - family: sort.radix_pairs
    numbered: true
    threads: 256
    items: 5
