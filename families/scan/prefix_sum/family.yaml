family: scan.prefix_sum
version: 2
summary: Inclusive or exclusive prefix sums
description: |
  Inclusive: `dst[i] = data[0] + … + data[i]`. Exclusive: the same without `data[i]`, so `dst[0] = 0`.
  Integers wrap. `dst` may be `data`.

  f32 sums are kept in f64 and rounded once, so one overflows only if its own value does. An f64 sum may overflow if
  that of any consecutive terms does. Both follow their terms as a serial sum does: until the sums turn NaN, a zero term
  never changes the sum, and a positive term never lowers it. `accumulation_dtype: f32` is faster, and promises only the
  error bound of a serial sum in f32.

  The order of the additions is open, so devices agree on the last bit only where the sums are exact before they are
  rounded. On one device an entry gives the same bits on every run, whatever the buffers' alignment or the number of
  CPU threads.

  A GPU takes one launch for up to 64 KiB of elements, and two for more.
target: accy.kernel.scan.prefix_sum_family_{mode}_{dtype}
parameters:
  mode: {values: [inclusive, exclusive], summary: Whether an element's own value is part of its sum.}
  dtype: {values: [f32, i32, u32, f64, i64, u64], summary: The element type.}
  accumulation_dtype: {when: dtype == f32, values: [f64, f32], summary: The type in which f32 sums are kept.}
  threads:
    default: 128
    min: 32
    max: 1024
    tune: [128, 256, 512]
    summary: Threads per block of the single pass.
  vectors:
    default: 8
    min: 1
    max: 8
    tune: [4, 6, 8]
    summary: 16-byte loads per thread of the single pass. 64-bit sums need more registers, and take three quarters.
  single_pass_above:
    default: "{sizeof(dtype) == 8 ? 262144 : 786432}"
    min: 0
    max: 16777216
    tune: [262144, 786432, 2097152, 8388608]
    summary: Longer inputs are read once, with look-back. Shorter ones are read twice, from the cache.
arguments:
  - {name: dst, out: dtype, shape: [extent], may_alias: [data], summary: The sums.}
  - {name: data, in: dtype, shape: [extent], summary: The terms.}
  - {name: extent, scalar: u64, axis: n, summary: The number of elements.}
constants:
  ../sizes.hpp:
    ticket_words: accy::scan::kTicketWords
    siblings: accy::scan::kSiblings
    most_tiles: accy::scan::kMostTiles
let:
  term_type: "dtype == i32 ? u32 : dtype == i64 ? u64 : dtype"
  sum_type: "dtype == f32 ? accumulation_dtype : term_type"
  note_words: "sum_type == u64 ? 2 : 1"
  loads: "sizeof(sum_type) == 8 ? ceil_div(3 * vectors, 4) : vectors"
  single_pass: extent > single_pass_above
  per_load: 16 / sizeof(dtype)
  tiles: ceil_div(extent, threads * loads * per_load)
  # A shorter input has shorter tiles. They get more warps only once there are 128 of them.
  short_loads: 4
  warp_items: 32 * short_loads * per_load
  short_warps: clamp(ceil_div(extent, 128 * warp_items), 4, 16)
  short_tiles: ceil_div(extent, short_warps * warp_items)
  word_count: "single_pass ? ticket_words + note_words * (tiles + tiles / (siblings - 1)) : note_words * short_tiles"
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: tiles <= most_tiles, message: the extent exceeds 2^25 tiles}
scratch:
  # With this floor the size never falls as the extent grows, so a workspace serves all smaller calls too.
  - {name: words, type: u64, shape: ["max(word_count, note_words * 128)"]}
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
              accy::scan::scan_tiles<{term_type}, {sum_type}, {mode == exclusive}, {threads}, {loads},
              accy::scan::LookBackCarry>
            grid: [tiles]
            block: [threads]
            args: [dst, data, extent, words]
            overlap: any
      - when: extent <= 32 * warp_items
        kernel: >-
          accy::scan::scan_tiles<{term_type}, {sum_type}, {mode == exclusive}, 1024, {short_loads}, accy::scan::SummedCarry>
        grid: ["min(extent, 1)"]
        block: ["32 * ceil_div(extent, warp_items)"]
        args: [dst, data, extent, words]
        overlap: any
      - otherwise:
          - kernel: accy::scan::sum_tiles<{term_type}, {sum_type}, 512, {short_loads}>
            grid: [short_tiles]
            block: [32 * short_warps]
            args: [words, data, extent]
            overlap: any
          - kernel: >-
              accy::scan::scan_tiles<{term_type}, {sum_type}, {mode == exclusive}, 512, {short_loads},
              accy::scan::SummedCarry>
            grid: [short_tiles]
            block: [32 * short_warps]
            args: [dst, data, extent, words]
            overlap: any
cpu:
  source: cpu.cpp
  function: accy::scan::prefix_sum<{mode == exclusive}, {term_type}, {sum_type}>
