instances:
  - family: random.threefry_fold
    dtype: [f32, i32]
  - family: random.threefry
    dtype: [f32, u32]
  - family: random.threefry
    distribution: normal
