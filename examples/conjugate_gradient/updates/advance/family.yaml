family: cg.advance
summary: One step along the direction
arguments:
  - {name: x, inout: f64, shape: [size]}
  - {name: residual, inout: f64, shape: [size]}
  - {name: scaled, out: f64, shape: [size]}
  - {name: direction, in: f64, shape: [size]}
  - {name: image, in: f64, shape: [size]}
  - {name: diagonal, in: f64, shape: [size]}
  - {name: slope, in: f64, shape: [1]}
  - {name: curvature, in: f64, shape: [1]}
  - {name: size, scalar: u32, axis: n}
source: ../updates.cu
steps:
  - kernel: advance
    grid: ["ceil_div(size, 256)"]
    block: [256]
cpu: emulated
