family: leaky.relu
summary: y = x where x is positive, and slope * x elsewhere
parameters:
  dtype: [f32, f64]
arguments:
  - {name: y, out: dtype, shape: [n]}
  - {name: x, in: dtype, shape: [n]}
  - {name: n, scalar: u32, axis: n}
  - {name: slope, scalar: dtype}
source: relu.cu
steps:
  - kernel: leaky_relu<{dtype}>
    grid: ["ceil_div(n, 256)"]
    block: [256]
cpu: emulated
