family: test.affine
summary: y += a * in + bias, by way of scratch. With no bias, it adds 100.
arguments:
  - {name: y, inout: f32, shape: [n]}
  - {name: products, out: f32, shape: [n]}
  - {name: in, in: f32, shape: [n]}
  - {name: bias, in: f32, shape: [bias_count], optional: true}
  - {name: n, scalar: u32, axis: n}
  - {name: bias_count, scalar: u32, default: 0}
  - {name: a, scalar: f32, default: 2}
scratch:
  - {name: staged, type: f32, shape: [n]}
source: affine.cu
steps:
  - {kernel: multiply, grid: ["ceil_div(n, 64)"], block: [64], args: [staged, in, n, a]}
  - {kernel: add, grid: ["ceil_div(n, 64)"], block: [64], args: [y, products, staged, bias, n, bias_count]}
cpu: emulated
