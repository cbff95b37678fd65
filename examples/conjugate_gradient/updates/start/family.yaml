family: cg.start
summary: The first guess and direction, and the diagonal that scales the residuals
arguments:
  - {name: x, out: f64, shape: [size]}
  - {name: scaled, out: f64, shape: [size]}
  - {name: direction, out: f64, shape: [size]}
  - {name: diagonal, out: f64, shape: [size]}
  - {name: residual, in: f64, shape: [size]}
  - {name: row_ptr, in: i32, shape: [size + 1]}
  - {name: cols, in: i32, shape: [nnz]}
  - {name: values, in: f64, shape: [nnz]}
  - {name: size, scalar: u32, axis: n}
  - {name: nnz, scalar: u32, axis: e}
source: ../updates.cu
steps:
  - kernel: start
    grid: ["ceil_div(size, 256)"]
    block: [256]
    args: [x, scaled, direction, diagonal, residual, row_ptr, cols, values, size]
cpu: emulated
