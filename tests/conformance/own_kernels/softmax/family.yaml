family: own.softmax
arguments:
  - {name: y, out: f32, shape: [n]}
  - {name: x, in: f32, shape: [n]}
  - {name: n, scalar: u32, axis: n}
scratch:
  - {name: total, type: f32, shape: [1]}
source: softmax.cu
steps:
  - fill: total
  - kernel: softmax
    cooperative: true
    grid: ["min(ceil_div(n, 64), sm_count)"]
    block: [64]
    args: [y, x, n, total]
cpu: emulated
