instances:
  - {family: random.threefry, dtype: u32}
  - {family: scan.prefix_sum, dtype: u32, threads: [128, 256]}
