family: own.threads
parameters:
  kernel: [sum_sixteens, sum_two_warps, rank_by_parity, keep_odd, add_under_locks, find_extremes, rotate_in_phases,
           hand_over, copy_prefixes, copy_in_bulk, read_before_atomics]
arguments:
  - {name: results, out: i32, shape: [blocks, 128]}
  - {name: values, in: i32, shape: [blocks, 128], align: 16}
  - {name: blocks, scalar: u32}
source: threads.cu
steps:
  - fill: results
  - {kernel: "{kernel}", grid: [blocks], block: [128], args: [results, values]}
cpu: emulated
