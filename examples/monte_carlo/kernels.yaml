instances:
  - family: random.threefry
    dtype: f32
