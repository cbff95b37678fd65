families: [kernels]
instances:
  - family: demo.saxpy
  - family: random.threefry
  - family: histogram.histogram
