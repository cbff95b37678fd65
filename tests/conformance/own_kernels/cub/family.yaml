family: own.cub
parameters:
  kernel: [scan_tiles, sum_tiles, sort_tiles, scan_eights, find_warp_maxima]
arguments:
  - {name: results, out: i32, shape: [n]}
  - {name: values, in: i32, shape: [n]}
  - {name: n, scalar: i32, axis: n}
source: cub.cu
steps:
  - {kernel: "{kernel}", grid: ["ceil_div(n, 128)"], block: [64]}
cpu: emulated
