instances:
  - {family: histogram.histogram, threads: [64, 128, 256], loads: tune}
  - {family: histogram.histogram, max_slices: tune}
  - {family: histogram.histogram, one_launch_count: tune}
