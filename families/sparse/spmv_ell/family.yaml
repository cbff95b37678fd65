family: sparse.spmv_ell
version: 2
summary: y = A·x, for a matrix with the same number of slots in every row.
description: |
  `cols` and `values` are stored slot by slot: slot `s` of row `r` is at `s·rows + r`. Sums are kept in
  `accumulation_dtype` and rounded once. Their order is open, but an entry gives the same bits on every run on one
  device.

  A negative column marks padding, which may stand anywhere and adds nothing, even if its value or `x` holds NaN. A
  column from `x_extent` on makes its row NaN, unless its value is 0: then it is padding too.

  `auto` shares a row's slots among threads when there are too few rows to fill the device. On a GPU it is fastest when
  `rows` is a multiple of 4.
target: accy.kernel.sparse.spmv_ell_{structure}_family_{threads}_{dtype}
parameters:
  structure: {values: [auto, row_thread], tune: true, summary: row_thread gives each row a thread.}
  dtype: {values: [f32, f16, f64], summary: "The type of the values, x and y."}
  accumulation_dtype:
    values: [f32, f64]
    default: "{dtype == f64 ? f64 : f32}"
    summary: The type of the sums. It follows dtype.
  threads:
    default: 256
    min: 1
    max: 1024
    tune: [32, 64, 128, 256, 512, 1024]
    summary: Threads per block. auto rounds up to whole warps.
  chunks_per_sm:
    when: structure == auto
    default: 64
    min: 1
    max: 1024
    tune: [16, 64, 256]
    summary: About how many warps per SM share out a matrix of few, long rows.
arguments:
  - {name: y, out: dtype, shape: [rows], summary: The product.}
  - {name: cols, in: i32, shape: [slots, rows], summary: "Each slot's column, or a negative number."}
  - {name: values, in: dtype, shape: [slots, rows], summary: Each slot's value.}
  - {name: x, in: dtype, shape: [x_extent], summary: The vector.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows.}
  - {name: slots, scalar: u32, axis: s, summary: The slots of each row.}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns.}
constants:
  ../sizes.hpp: {cut_bytes: sizeof(accy::sparse::CutSegment), join_threads: accy::sparse::kJoinThreads}
let:
  # segments.cuh explains these terms.
  warps: ceil_div(threads, 32)
  pack: "rows % 4 == 0 ? 4 : 1"
  packs: rows / pack
  parts_to_fill: min(next_pow2(ceil_div(1024 * sm_count, max(1, packs))), next_pow2(slots / 4))
  lanes: "min(next_pow2(packs), 32 / min(parts_to_fill, pack == 4 ? 8 : 4))"
  tiles: ceil_div(packs, lanes)
  chunk: max(512 / lanes, ceil_div(slots, max(1, chunks_per_sm * sm_count / max(1, tiles))))
  chunks: "slots > 4 * chunk ? ceil_div(slots, chunk) : 0"
require:
  - check: "accumulation_dtype == (dtype == f64 ? f64 : f32)"
    message: accumulation_dtype must be f64 for f64, and f32 otherwise
source: kernels.cu
scratch:
  - {name: cuts, when: structure == auto, type: u8, shape: [chunks, cut_bytes]}
  - {name: partials, when: structure == auto, type: accumulation_dtype, shape: [packs, chunks, pack]}
steps:
  - when: structure == row_thread
    kernel: accy::sparse::ell_row_thread<{dtype}>
    grid: ["ceil_div(rows, threads)"]
    block: [threads]
    overlap: any
  - for: {size: [1, 4]}
    steps:
      - when: structure == auto && pack == size
        kernel: accy::sparse::ell_segments<{dtype}, {size}>
        args: [y, cols, values, x, rows, slots, x_extent, u32(lanes), u32(chunk), u32(chunks), cuts, partials]
        grid: ["ceil_div(max(1, chunks) * tiles, warps)"]
        block: [32 * warps]
        overlap: any
      - when: structure == auto && pack == size
        kernel: accy::sparse::join_slices<{dtype}, {size}>
        args: [y, rows, rows, u32(packs), u32(chunks), cuts, partials]
        grid: ["ceil_div(packs * ceil_div(chunks, 32), join_threads / 32)"]
        block: [join_threads]
        overlap: any
cpu:
  source: cpu.cpp
  function: accy::sparse::spmv_ell<{dtype}>
  workspace: [rows, slots]
