instances:
  - family: histogram.histogram
    variant: [auto, direct, shared_bins]
    accumulate: [false, true]
