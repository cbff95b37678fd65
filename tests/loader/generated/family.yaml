family: test.scaled
target: scaled_{threads}
parameters:
  threads: {default: 64, tune: [64, 128]}
arguments:
  - {name: y, out: f64, shape: [n]}
  - {name: n, scalar: u32, axis: n}
  - {name: factor, scalar: f64}
scratch:
  - {name: counts, type: u32, shape: [sm_count]}
source: scaled.cu
steps:
  - {fill: y, value: 1.5}
  - {copy: factor, to: scale}
  - kernel: scaled
    args: [y, counts, "u64(n * 2)", "f32(factor)"]
    grid: ["ceil_div(n, threads)"]
    block: [threads]
