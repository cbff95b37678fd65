instances:
  - family: sort.radix_pairs
    dtype: [i32, u32]
    numbered: [false, true]
