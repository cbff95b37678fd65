family: own.convolution
parameters:
  radius: {default: 1, min: 1, max: 8}
arguments:
  - {name: result, out: f32, shape: [height, width]}
  - {name: image, in: f32, shape: [height, width]}
  - {name: taps, in: f32, shape: [2 * radius + 1]}
  - {name: width, scalar: i32, axis: w}
  - {name: height, scalar: i32, axis: h, max: 65535}
  - {name: bias, scalar: f32}
source: convolution.cu
defines: {RADIUS: "{radius}"}
includes: [include]
options: [-DTILE=16, --maxrregcount=40]
steps:
  - {copy: taps, to: c_taps}
  - {copy: bias, to: "settings::c_bias"}
  - kernel: convolveRows
    grid: ["ceil_div(width, 16)", "ceil_div(height, 16)"]
    block: [16, 16]
    args: [result, image, width, height]
cpu: emulated
