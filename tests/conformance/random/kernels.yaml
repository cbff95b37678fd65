instances:
  - {family: random.threefry_fold, dtype: [f32, i32]}
  - {family: random.threefry_fold, threads: [1, 33, 1024], unroll: 2}
  - {family: random.threefry_fold, dtype: i32, rounds: [1, 4]}
  - {family: random.threefry, dtype: [f32, u32]}
  - {family: random.threefry, dtype: u32, threads: [1, 1024], vectors: 2}
  - {family: random.threefry, dtype: u32, rounds: [13, 32], vectors: 1}
  - {family: random.threefry, distribution: normal}
