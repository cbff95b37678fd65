# Kernels in the styles that people bring, none written for accy.
families: [.]
instances:
  - {family: own.reduction, threads: [64, 256]}
  - {family: own.convolution, radius: [1, 3]}
  - {family: own.particles}
  - {family: own.layer_norm}
  - {family: own.softmax}
  - {family: own.frame}
  - {family: own.rotation}
  - {family: own.project}
  - family: own.cub
    kernel: [scan_tiles, sum_tiles, sort_tiles, scan_eights, find_warp_maxima]
  - family: own.threads
    kernel: [sum_sixteens, sum_two_warps, rank_by_parity, keep_odd, add_under_locks, find_extremes, rotate_in_phases,
             hand_over, copy_prefixes, copy_in_bulk, read_before_atomics]
  - family: own.tensor_cores
    kernel: [wmma_square, wmma_tall, wmma_wide, wmma_s8, wmma_bf16, wmma_tf32, mma_f16]
  - family: own.language
    kernel: [count_bits, recurse, call_virtual, call_pointer, sort_digits, look_up, build_list]
