instances:
  - family: histogram.histogram
    variant: [auto, direct, shared_bins]
    accumulate: [false, true]
  - {family: histogram.histogram, variant: [direct, shared_bins], threads: [1, 33, 1024], max_bins: 300}
  - {family: histogram.histogram, threads: 1}
  - {family: histogram.histogram, threads: 20, loads: 2, max_slices: 1, one_launch_count: 0}
