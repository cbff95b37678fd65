family: reduce.by_key
summary: Sums the values of each run of equal keys
description: |
  A run is a stretch of equal adjacent keys. Writes each run's key and sum to the front of `unique_keys` and `sums`, in
  order, and their number to `runs`. The rest of the outputs is unspecified. After `sort.radix_pairs`, this is a
  group-by. The count stays on the device, so a call can be captured in a graph and replayed on new data.

  Integers wrap. f32 sums are kept in f64, and rounded once. A NaN or an infinity reaches only its own run's sum.
  Sums start from +0, so a run of −0 gives +0.

  The order of the additions is open, so devices agree on the last bit only where a sum is exact before it is rounded.
  On one device an entry gives the same bits on every run, whatever the buffers' alignment or the number of CPU threads.

  A GPU takes one launch for up to `threads * items` elements, and two for more.
target: accy.kernel.reduce.by_key_family_{key_dtype}_{dtype}
parameters:
  key_dtype: {values: [i32, u32, i64, u64], summary: The type of the keys.}
  dtype: {values: [f32, f64, i32, i64], summary: The type of the values.}
  threads:
    default: "{key_dtype == i64 || key_dtype == u64 ? 128 : 256}"
    min: 32
    max: 256
    tune: [128, 192, 256]
    summary: The most threads in a block.
  items:
    default: 12
    min: 4
    max: 16
    tune: [8, 12, 16]
    summary: Elements per thread, a multiple of 4.
arguments:
  - {name: unique_keys, out: key_dtype, shape: [extent], summary: Each run's key.}
  - {name: sums, out: dtype, shape: [extent], summary: Each run's sum.}
  - {name: runs, out: u64, shape: [1], summary: The number of runs.}
  - {name: keys, in: key_dtype, shape: [extent], summary: The keys.}
  - {name: values, in: dtype, shape: [extent], summary: One value per key.}
  - {name: extent, scalar: u64, axis: n, summary: The number of elements.}
constants:
  ../../scan/sizes.hpp:
    ticket_words: accy::scan::kTicketWords
    siblings: accy::scan::kSiblings
    most_tiles: accy::scan::kMostTiles
let:
  key_type: "sizeof(key_dtype) == 8 ? u64 : u32"
  staged_bytes: "sizeof(key_dtype) + (dtype == i32 ? 4 : 8)"
  warp_items: 32 * items
  warps: clamp(ceil_div(extent, warp_items), 1, threads / 32)
  tiles: max(1, ceil_div(extent, warps * warp_items))
  word_count: ticket_words + 2 * (tiles + tiles / (siblings - 1))
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: items % 4 == 0, message: items must be a multiple of 4}
  - {check: tiles <= most_tiles, message: the extent exceeds 2^25 tiles}
scratch:
  - {name: words, type: u64, shape: [word_count]}
source: kernels.cu
steps:
  - cases:
      - when: tiles == 1
        <<: &sum_runs
          kernel: accy::reduce::sum_runs<{key_type}, {dtype}, {threads}, {items}>
          grid: [tiles]
          block: [32 * warps]
          shared_bytes: warps * warp_items * staged_bytes
          args: [unique_keys, sums, runs, keys, values, extent, words]
          overlap: any
      - otherwise:
          - kernel: accy::scan::clear<accy::u64>
            grid: ["ceil_div(word_count, 256)"]
            block: [256]
            args: [words, u32(word_count)]
            overlap: any
          - *sum_runs
cpu:
  source: cpu.cpp
  function: accy::reduce::by_key<{key_type}, {dtype}>
