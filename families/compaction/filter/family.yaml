family: compaction.filter
summary: Compacts each segment of an array on its own
description: |
  The input is cut into segments of `threads` elements. Segment `s` writes its survivors in order from
  `dst[s * threads]`, and their number, as `dtype`, to `dst[extent + s]`. Every other slot keeps its value.

  NaN is nonzero and never greater. -0 is zero. For one dense result, use `compaction.select`.
target: accy.kernel.compaction.filter_family_{predicate}_{threads}_{dtype}
parameters:
  predicate: {values: [nonzero, greater], summary: Keeps `v != 0` or `v > threshold`.}
  dtype: {values: [f32, i32], summary: The element type.}
  threads: {default: 256, min: 1, max: 1024, summary: "The segment's length, a multiple of 32."}
arguments:
  - {name: dst, inout: dtype, shape: [extent + segments], summary: "Each segment's survivors, then the counts."}
  - {name: data, in: dtype, shape: [extent], summary: The input.}
  - {name: extent, scalar: u32, axis: n, summary: The number of elements.}
  - {name: threshold, scalar: dtype, when: predicate == greater, summary: What a survivor exceeds.}
let:
  threshold_or_zero: "predicate == greater ? threshold : dtype(0)"
  segments: ceil_div(extent, threads)
  warp_segments: ceil_div(256, threads)
  block: 128
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
source: kernels.cu
steps:
  - kernel: >-
      accy::compaction::filter_segments<accy::compaction::Predicate::{predicate}, {dtype}, {threads}, {warp_segments},
      {block}>
    grid: ["ceil_div(segments, warp_segments * block / 32)"]
    block: [block]
    args: [dst, data, extent, threshold_or_zero]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::compaction::filter<accy::compaction::Predicate::{predicate}, {dtype}>
  args: [dst, data, extent, threshold_or_zero, u32(threads)]
