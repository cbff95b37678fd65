family: own.rotation
arguments:
  - {name: rotated, out: i32, shape: [groups, 128]}
  - {name: values, in: i32, shape: [groups, 128]}
  - {name: groups, scalar: u32}
source: rotation.cu
steps:
  - {kernel: rotate_tiles, grid: [4 * groups], cluster: [4], block: [32], args: [rotated, values]}
cpu: emulated
