family: bench.increment
summary: So little work that only the launch is timed.
arguments:
  - {name: values, inout: u32, shape: [n]}
  - {name: n, scalar: u32}
source: increment.cu
steps:
  - kernel: increment
    grid: ["ceil_div(n, 32)"]
    block: [32]
