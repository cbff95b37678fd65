family: reduce.reduce
summary: The sum, minimum or maximum of an array, or the dot product of two
description: |
  The result stays on the device. An empty input gives 0 for `sum` and `dot`, the type's greatest value for `min`, and
  its least for `max`. For floats those two are infinities.

  Integers wrap. f32 sums and products are kept in f64, and rounded once. In `min` and `max` a NaN wins, and -0 is less
  than +0.

  The order of the additions is open, so devices agree on the last bit only where a sum is exact before it is rounded.
  On one device an entry gives the same bits on every run, whatever the buffers' alignment or the number of CPU threads.

  A GPU takes one launch to read up to 64 KiB, and two for more.
target: accy.kernel.reduce.reduce_family_{op}_{dtype}
parameters:
  op: {values: [sum, min, max, dot], summary: What to compute.}
  dtype: {values: [f32, f64, i32, i64], summary: The element type.}
  threads: {default: 512, min: 32, max: 1024, tune: [256, 512, 1024], summary: "The most threads in a block, for more than 16 KiB of elements."}
  vectors: {default: 8, min: 2, max: 8, tune: [4, 6, 8], summary: 16-byte loads that a thread has in flight.}
arguments:
  - {name: dst, out: dtype, shape: [1], summary: The result.}
  - {name: data, in: dtype, shape: [extent], summary: The elements.}
  - {name: other, in: dtype, shape: [extent], when: op == dot, summary: What to multiply them by.}
  - {name: extent, scalar: u64, axis: n, summary: The number of elements.}
let:
  other_or_null: "op == dot ? other : null"
  partial_type: "dtype == f32 ? (op == min || op == max ? i32 : f64) : dtype == f64 && (op == min || op == max) ? i64 : dtype"
  loads: "op == dot ? vectors / 2 : vectors"
  warp_items: 32 * loads * 16 / sizeof(dtype)
  # Blocks get more warps only once every multiprocessor has one.
  one_launch: extent <= threads / 32 * warp_items
  warps: "clamp(ceil_div(extent, (one_launch ? 1 : sm_count) * warp_items), 1, threads / 32)"
  tiles: ceil_div(extent, warps * warp_items)
  most_blocks: min(sm_count * (1024 / threads), 4096)
  blocks: clamp(tiles, 1, most_blocks)
  short_items: 16 / sizeof(dtype)
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: tiles <= 2147483647, message: the extent exceeds 2^31 tiles}
scratch:
  - {name: partials, type: partial_type, shape: [most_blocks]}
source: kernels.cu
steps:
  - cases:
      - when: extent <= 256 * short_items
        kernel: accy::reduce::reduce_short<accy::reduce::Op::{op}, {dtype}, 256, {short_items}>
        block: [256]
        <<: &short {grid: [1], args: [dst, data, other_or_null, u32(extent)]}
        overlap: any
      - when: extent <= 1024 * short_items
        kernel: accy::reduce::reduce_short<accy::reduce::Op::{op}, {dtype}, 1024, {short_items}>
        block: [1024]
        <<: *short
        overlap: any
      - otherwise:
          - kernel: accy::reduce::reduce_tiles<accy::reduce::Op::{op}, {dtype}, {threads}, {loads}>
            grid: [blocks]
            block: [32 * warps]
            args: [dst, partials, data, other_or_null, extent, u32(tiles)]
            overlap: any
          - when: blocks > 1
            kernel: accy::reduce::reduce_partials<accy::reduce::Op::{op}, {dtype}>
            grid: [1]
            block: ["32 * ceil_div(blocks, 4 * 32)"]
            args: [dst, partials, u32(blocks)]
            overlap: any
cpu:
  source: cpu.cpp
  function: accy::reduce::reduce<accy::reduce::Op::{op}, {dtype}>
  args: [dst, data, other_or_null, extent]
