families: [.]
instances:
  - family: bench.increment
