family: demo.sum
summary: The sum of an array, with the same bits on every run
parameters:
  dtype: {values: [f32, i64]}
  threads: {default: 256, tune: [128, 256, 512]}
arguments:
  - {name: total, out: dtype, shape: [1]}
  - {name: values, in: dtype, shape: [n]}
  - {name: n, scalar: u32, axis: n}
require:
  - {check: next_pow2(threads) == threads, message: the block halves its sums}
let:
  blocks: min(ceil_div(n, threads), 4 * sm_count)
scratch:
  - {name: partial, type: dtype, shape: [blocks]}
source: sum.cu
steps:
  # One sum for each block. With no values the grid is empty, and the step is skipped.
  - kernel: sum_blocks<{dtype}, {threads}>
    grid: [blocks]
    block: [threads]
    args: [partial, values, n]
  - kernel: sum_blocks<{dtype}, {threads}>
    grid: [1]
    block: [threads]
    args: [total, partial, u32(blocks)]
cpu: emulated
