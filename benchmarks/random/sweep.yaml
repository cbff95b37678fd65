instances:
  - {family: random.threefry_fold, dtype: [f32, i32], threads: [64, 128, 256, 512], unroll: tune}
  - {family: random.threefry, dtype: [f32, u32], threads: [128, 256, 512], vectors: tune}
