family: cg.turn
summary: The next direction
arguments:
  - {name: direction, inout: f64, shape: [size]}
  - {name: scaled, in: f64, shape: [size]}
  - {name: slope, in: f64, shape: [1]}
  - {name: previous_slope, in: f64, shape: [1]}
  - {name: size, scalar: u32, axis: n}
source: ../updates.cu
steps:
  - kernel: turn
    grid: ["ceil_div(size, 256)"]
    block: [256]
cpu: emulated
