family: demo.saxpy
summary: y += a * x
parameters:
  threads: {default: 256, tune: [128, 256, 512]}
arguments:
  - {name: y, inout: f32, shape: [n]}
  - {name: x, in: f32, shape: [n]}
  - {name: n, scalar: u32, axis: n}
  - {name: a, scalar: f32}
source: saxpy.cu
steps:
  - kernel: saxpy
    grid: ["ceil_div(n, threads)"]
    block: [threads]
cpu: emulated
