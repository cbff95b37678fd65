family: sparse.spmm_csr
version: 2
summary: Y = A·X, for a matrix in compressed sparse rows and dense, row-major X and Y.
description: |
  `A` is read as `sparse.spmv_csr` reads it, and an index that makes a row NaN there makes the whole row of `Y` NaN.
  Sums are kept in `accumulation_dtype` and rounded once. Their order is open, but an entry gives the same bits on every
  run on one device.

  `auto` fits the lanes per row to the width, and shares a very long row among warps or cores. On a GPU it is fastest
  when a row of `x` is a multiple of 16 bytes.
target: accy.kernel.sparse.spmm_csr_{structure}_family_{threads_x}x{threads_y}_{dtype}
parameters:
  structure:
    values: [auto, row_column_thread]
    tune: true
    summary: row_column_thread gives each element of Y a thread.
  dtype: {values: [f32, f16, f64, bf16], summary: "The type of the values, x and y."}
  index_dtype: {values: [i32, i64], summary: "The type of the indices. With either, the extents lie below 2³¹."}
  accumulation_dtype:
    values: [f32, f64]
    default: "{dtype == f64 ? f64 : f32}"
    summary: The type of the sums. It follows dtype.
  threads_x:
    default: 32
    min: 1
    max: 1024
    tune: [1, 2, 4, 8, 16, 32, 64]
    summary: A block's threads across the columns. auto uses only the product with threads_y, in whole warps, and a quarter of it for a large job.
  threads_y: {default: 8, min: 1, max: 1024, tune: [1, 2, 4, 8, 16], summary: A block's threads down the rows.}
  gathers:
    when: structure == auto
    default: 5
    min: 1
    max: 8
    tune: [3, 5, 8]
    summary: Reads of X that a thread has in flight.
  chunks_per_sm:
    when: structure == auto
    default: 64
    min: 1
    max: 1024
    tune: [16, 64, 256]
    summary: About how many warps per SM stand by to share out long rows.
arguments:
  - {name: y, out: dtype, shape: [rows, columns], summary: The product.}
  - {name: row_ptr, in: index_dtype, shape: [rows + 1], summary: "Where each row starts, and where the last one ends."}
  - {name: cols, in: index_dtype, shape: [nnz], summary: Each entry's column.}
  - {name: values, in: dtype, shape: [nnz], summary: Each entry's value.}
  - {name: x, in: dtype, shape: [x_extent, columns], summary: The dense matrix.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows of A.}
  - {name: nnz, scalar: u32, axis: n, summary: The number of stored entries.}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns of A.}
  - {name: columns, scalar: u32, axis: c, summary: The number of columns of X and Y.}
constants:
  ../sizes.hpp: {cut_bytes: sizeof(accy::sparse::CutSegment), join_threads: accy::sparse::kJoinThreads}
let:
  # For auto, in the terms of segments.cuh. A segment is a row of A, and yields a sum for each column of Y.
  # A lane takes a pack of columns, of up to 16 bytes. Adjacent columns load at once, but their number must divide
  # `columns`. Where that leaves the packs short and many, a pack's columns are spaced across the row instead.
  widest_pack: 16 / sizeof(dtype)
  lowest_set_bit: columns & -columns
  adjacent_pack: clamp(lowest_set_bit, 1, widest_pack)
  spaced_pack: min(widest_pack, 4)
  spaced: adjacent_pack < spaced_pack && columns > 4 * adjacent_pack
  pack: "spaced ? spaced_pack : adjacent_pack"
  packs: "rows == 0 ? 0 : ceil_div(columns, pack)"
  # A team is `lanes * parts` of a warp's 32 lanes. Lanes that the packs leave over share out a row's entries, in parts
  # of about `gathers` each. A warp takes one tile of the packs, for one bundle of the rows.
  lanes: min(32, next_pow2(packs))
  mean_entries: nnz / max(1, rows)
  parts: min(32 / lanes, next_pow2(ceil_div(mean_entries, gathers)))
  tiles: ceil_div(packs, lanes)
  bundles: ceil_div(rows, 32 / (lanes * parts))
  # Where there are many, a warp takes a few adjacent bundles, whose offsets and entries share cache lines. Spaced and
  # 16-bit packs have no registers for that. Blocks are short then, since each stays until its slowest warp ends.
  repeats: "spaced || sizeof(dtype) == 2 ? 1 : clamp(bundles * tiles / (256 * sm_count), 1, 4)"
  warps: "ceil_div(threads_x * threads_y, bundles * tiles > 64 * sm_count ? 128 : 32)"
  # Extra warps share out the very long rows, in chunks that are worth a warp's start. A small matrix has none.
  wanted_chunks: max(1, chunks_per_sm * sm_count / max(1, tiles))
  shortest_chunk: 128 * gathers / min(lanes, 8)
  chunk: max(shortest_chunk, ceil_div(nnz, wanted_chunks))
  chunks: "nnz > 8 * chunk ? ceil_div(nnz, chunk) : 0"
  # The kernel that joins them takes a warp for each pack and each 32 chunks.
  join_blocks: ceil_div(packs * ceil_div(chunks, 32), join_threads / 32)
require:
  - check: "accumulation_dtype == (dtype == f64 ? f64 : f32)"
    message: accumulation_dtype must be f64 for f64, and f32 otherwise
  - {check: threads_x * threads_y <= 1024, message: threads_x * threads_y must be at most 1024}
tune_require:
  - threads_x * threads_y <= 256
source: kernels.cu
scratch:
  - {name: cuts, when: structure == auto, type: u8, shape: [chunks, cut_bytes]}
  - {name: partials, when: structure == auto, type: accumulation_dtype, shape: [packs, chunks, pack]}
steps:
  - cases:
      - when: structure == row_column_thread
        kernel: accy::sparse::spmm_row_column_thread<{dtype}, {index_dtype}>
        grid: ["ceil_div(columns, threads_x)", "min(65535, ceil_div(rows, threads_y))"]
        block: [threads_x, threads_y]
        overlap: any
      # Each kind of pack has kernels of its own.
      - when: spaced
        let: {size: spaced_pack, is_spaced: true}
        steps: &sum_and_join
          - kernel: >-
              accy::sparse::spmm_segments<{dtype}, {index_dtype}, {size}, {is_spaced}, {gathers},
              {!is_spaced && sizeof(dtype) != 2}>
            args: [y, row_ptr, cols, values, x, rows, nnz, x_extent, columns, u32(lanes), u32(parts), u32(chunk),
                   u32(chunks), u32(repeats), cuts, partials]
            grid: ["ceil_div((chunks + ceil_div(bundles, repeats)) * tiles, warps)"]
            block: [32 * warps]
            overlap: any
          - kernel: accy::sparse::spmm_join<{dtype}, {size}, {is_spaced}>
            args: [y, columns, u32(chunks), cuts, partials]
            grid: [join_blocks]
            block: [join_threads]
            overlap: any
      - otherwise:
          for: {size: [1, 2, 4, 8]}
          let: {is_spaced: false}
          steps:
            - {when: size <= widest_pack && size == adjacent_pack, steps: *sum_and_join}
cpu:
  source: cpu.cpp
  function: accy::sparse::spmm_csr<{dtype}, {index_dtype}>
  workspace: [rows, nnz, columns]
