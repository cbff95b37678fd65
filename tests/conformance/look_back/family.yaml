family: test.sort_look_back
summary: Runs the sort's look-back on given states, as if no earlier tile had moved on
arguments:
  - {name: targets, out: u32, shape: [tiles]}
  - {name: states, in: u32, shape: [tiles, 256]}
  - {name: tiles, scalar: u32, min: 1, max: 1024}
source: kernel.cu
steps:
  - {kernel: look_back_from_each_tile, grid: [1], block: [tiles]}
cpu: emulated
