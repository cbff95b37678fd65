instances:
  - family: histogram.histogram
