family: own.layer_norm
arguments:
  - {name: y, out: f32, shape: [rows, columns], may_alias: [x]}
  - {name: means, out: f32, shape: [rows], optional: true}
  - {name: x, in: f32, shape: [rows, columns], align: 16}
  - {name: rows, scalar: u32, axis: r}
  - {name: columns, scalar: u32, axis: c, min: 4}
require:
  - {check: columns % 4 == 0, message: rows are read four values at a time}
source: layer_norm.cu
steps:
  - {kernel: "layer_norm<false>", when: "!present(means)", grid: [rows], block: [32]}
  - {kernel: "layer_norm<true>", when: present(means), grid: [rows], block: [32]}
cpu: emulated
