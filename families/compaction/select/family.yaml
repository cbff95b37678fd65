family: compaction.select
summary: Gathers the elements that pass a test, or their indices
description: |
  Writes all survivors to the front of `dst`, in order, and their number to `selected`. The rest of `dst` is
  unspecified. The count stays on the device, so a call can be captured in a graph and replayed on new data.

  NaN is nonzero, and never greater or less. -0 is zero. Any byte of a mask that is not 0 counts as true.

  A GPU takes one launch for up to 32 KiB of elements, and two for more.
target: accy.kernel.compaction.select_family_{predicate}_{output}_{dtype}
parameters:
  predicate:
    values: [nonzero, greater, less, mask]
    summary: Keeps `v != 0`, `v > threshold`, `v < threshold`, or the elements whose `mask` is true.
  dtype: {values: [f32, i32, u32, f64, i64], summary: The element type.}
  output: {values: [values, indices], summary: "Writes the survivors, or their positions as i64."}
  threads: {default: 256, min: 32, max: 1024, tune: [128, 256, 384], summary: Threads per block of the single pass.}
  vectors: {default: 8, min: 1, max: 8, tune: [4, 6, 8], summary: 16-byte loads per thread of the single pass.}
  single_pass_above:
    default: "{sizeof(dtype) == 8 ? 262144 : 1048576}"
    min: 0
    max: 16777216
    tune: [262144, 1048576, 2097152, 8388608]
    summary: Longer inputs are read once, with look-back. Shorter ones are read twice, from the cache.
arguments:
  - {name: dst, out: "output == indices ? i64 : dtype", shape: [extent], summary: The survivors.}
  - {name: selected, out: u64, shape: [1], summary: Their number.}
  - {name: data, in: dtype, shape: [extent], summary: The input.}
  - {name: mask, in: bool, shape: [extent], when: "predicate == 'mask'", summary: Which elements survive.}
  - {name: extent, scalar: u64, axis: n, summary: The number of elements.}
  - {name: threshold, scalar: dtype, when: has_threshold, summary: What the elements are compared with.}
constants:
  ../../scan/sizes.hpp:
    ticket_words: accy::scan::kTicketWords
    siblings: accy::scan::kSiblings
    most_tiles: accy::scan::kMostTiles
let:
  has_threshold: predicate == greater || predicate == less
  threshold_or_zero: "has_threshold ? threshold : dtype(0)"
  mask_or_null: "predicate == 'mask' ? mask : null"
  staged_bytes: "output == indices ? sizeof(u32) : sizeof(dtype)"
  single_pass: extent > single_pass_above
  per_load: 16 / sizeof(dtype)
  tiles: ceil_div(extent, threads * vectors * per_load)
  # A shorter input has shorter tiles. Beyond one launch, they get more warps only once there are 128 of them.
  short_loads: 4
  warp_items: 32 * short_loads * per_load
  one_launch: extent <= 16 * warp_items
  short_warps: "one_launch ? max(1, ceil_div(extent, warp_items)) : clamp(ceil_div(extent, 128 * warp_items), 4, 16)"
  short_tiles: max(1, ceil_div(extent, short_warps * warp_items))
  word_count: "single_pass ? ticket_words + tiles + tiles / (siblings - 1) : short_tiles"
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: threads * vectors <= 3072, message: "threads * vectors must be at most 3072, for a tile to fit in shared memory"}
  - {check: tiles <= most_tiles, message: the extent exceeds 2^25 tiles}
scratch:
  # With this floor the size never falls as the extent grows, so a workspace serves all smaller calls too.
  - {name: words, type: u64, shape: ["max(word_count, 128)"]}
source: kernels.cu
steps:
  - cases:
      - when: single_pass
        steps:
          - kernel: accy::scan::clear<accy::u64>
            grid: ["ceil_div(word_count, 256)"]
            block: [256]
            args: [words, u32(word_count)]
            overlap: any
          - kernel: >-
              accy::compaction::select_tiles<accy::compaction::Predicate::{predicate}, {dtype}, {output == indices}, {threads},
              {vectors}, accy::scan::LookBackCarry>
            grid: [tiles]
            block: [threads]
            shared_bytes: threads * vectors * per_load * staged_bytes
            args: [dst, selected, data, mask_or_null, extent, threshold_or_zero, words]
            overlap: any
      - when: one_launch
        <<: &select_short_tiles
          kernel: >-
            accy::compaction::select_tiles<accy::compaction::Predicate::{predicate}, {dtype}, {output == indices}, 512,
            {short_loads}, accy::scan::SummedCarry>
          grid: [short_tiles]
          block: [32 * short_warps]
          shared_bytes: short_warps * warp_items * staged_bytes
          args: [dst, selected, data, mask_or_null, extent, threshold_or_zero, words]
          overlap: any
      - otherwise:
          - kernel: accy::compaction::count_tiles<accy::compaction::Predicate::{predicate}, {dtype}, 512, {short_loads}>
            grid: [short_tiles]
            block: [32 * short_warps]
            args: [words, data, mask_or_null, extent, threshold_or_zero]
            overlap: any
          - *select_short_tiles
cpu:
  source: cpu.cpp
  function: accy::compaction::select<accy::compaction::Predicate::{predicate}, {dtype}, {output == indices}>
  args: [dst, selected, data, mask_or_null, extent, threshold_or_zero]
