family: test.axpy
summary: y += a * x, or y -= a * x
target: test.axpy_{sign}_{threads}_{dtype}
parameters:
  dtype: {values: [f32, f64]}
  sign: {values: [plus, minus]}
  threads: {default: 32, tune: [16, 32, 64]}
  # Claims to change speed alone, for tuning to catch.
  skew: {values: [0, 1], tune: true}
arguments:
  - {name: y, inout: dtype, shape: [n]}
  - {name: x, in: dtype, shape: [n]}
  - {name: n, scalar: u32, axis: n}
  - {name: a, scalar: dtype}
require:
  - finite(a)
  - threads < 64 || n <= 1000
source: axpy.cu
steps:
  - kernel: axpy<{dtype}>
    grid: ["ceil_div(n, threads)"]
    block: [threads]
    args: [y, x, n, a, "(sign == plus ? 1 : -1) + skew"]
cpu: emulated
