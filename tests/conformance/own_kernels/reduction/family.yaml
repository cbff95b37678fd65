family: own.reduction
parameters:
  threads: {default: 256, tune: [64, 128, 256]}
arguments:
  - {name: total, out: i32, shape: [1]}
  - {name: values, in: i32, shape: [n]}
  - {name: n, scalar: u32, axis: n}
source: reduction.cu
compiler: nvcc
steps:
  - fill: total
  - kernel: reduce
    grid: ["ceil_div(n, threads)"]
    block: [threads]
    shared_bytes: threads * sizeof(i32)
    args: [values, total, n]
cpu: emulated
