family: own.frame
arguments:
  - {name: depths, out: f64, shape: [pixels]}
  - {name: labels, out: u16, shape: [pixels]}
  - {name: weights, out: f32, shape: [pixels]}
  - {name: pixels, scalar: u32}
  - {name: drawn, scalar: u32}
  - {name: plane, scalar: f64x2}
require:
  - drawn <= pixels
source: frame.cu
steps:
  # On a GPU, each of these takes another kind of memset.
  - {fill: depths, value: 1000.1}
  - {fill: labels, value: 999}
  - {fill: weights, value: 0.25}
  - {copy: plane, to: c_plane}
  - kernel: draw
    grid: ["ceil_div(drawn, 64)"]
    block: [64]
    args: [depths, labels, weights, drawn]
cpu: emulated
