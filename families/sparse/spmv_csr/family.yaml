family: sparse.spmv_csr
version: 2
summary: y = A·x, for a matrix in compressed sparse rows.
description: |
  Row `r` holds the entries from `row_ptr[r]` up to `row_ptr[r + 1]`. Its columns may come in any order, and repeated
  ones add up. Sums are kept in `accumulation_dtype` and rounded once. Their order is open, but an entry gives the same
  bits on every run on one device. An empty row gives 0.

  A wrong index makes its row NaN, alike on every device, and time stays linear:

  - An entry whose column is outside `[0, x_extent)` makes its row NaN. If its value is 0, it is padding instead, and
    adds nothing whatever `x` holds.
  - A row whose offsets decrease, or lie outside `[0, nnz]`, is NaN.
  - Where `row_ptr` decreases, other rows may overlap. They still get their sums, with one exception that bounds the
    time. A row `r` of more than 1,024 entries is NaN if, for some power of two, the offset at `r` rounded down to a
    multiple of it lies past the row's start, or the offset at `r + 1` rounded up lies before the row's end.

  `auto` needs no preprocessing. It shares out the entries evenly, so a few giant rows or millions of empty ones cost no
  more than their size. On a GPU a small matrix takes one launch, and any other two.
target: accy.kernel.sparse.spmv_csr_{structure}_family_{threads}_{dtype}
parameters:
  structure:
    values: [auto, row_thread, row_warp]
    tune: true
    summary: row_thread gives each row a thread, and row_warp a warp.
  dtype: {values: [f32, f16, f64, bf16], summary: "The type of the values, x and y."}
  index_dtype: {values: [i32, i64], summary: "The type of the indices. With either, the extents lie below 2³¹."}
  accumulation_dtype:
    values: [f32, f64]
    default: "{dtype == f64 ? f64 : f32}"
    summary: The type of the sums. It follows dtype.
  threads:
    default: 256
    min: 1
    max: 1024
    tune: [32, 64, 128, 256, 512, 1024]
    summary: Threads per block. auto takes whole warps, at most 256 threads, and half as many for a large matrix.
  strips:
    when: structure == auto
    default: "{dtype == f64 && index_dtype == i64 ? 1 : 2}"
    min: 1
    max: 4
    tune: [1, 2, 3]
    summary: A warp takes this many times 128 entries in one step.
  longest_span:
    when: structure == auto
    default: 4096
    min: 512
    max: 65536
    tune: [2048, 4096, 16384]
    summary: Several blocks share a block's rows if they have this many entries. A large matrix raises it.
  one_launch_row:
    when: structure == auto
    default: 32768
    min: 0
    max: 4194304
    tune: [32768, 4194304]
    summary: One launch serves up to 2²² entries, if nnz or x_extent bounds a row's length by this.
arguments:
  - {name: y, out: dtype, shape: [rows], summary: The product.}
  - {name: row_ptr, in: index_dtype, shape: [rows + 1], summary: "Where each row starts, and where the last one ends."}
  - {name: cols, in: index_dtype, shape: [nnz], summary: Each entry's column.}
  - {name: values, in: dtype, shape: [nnz], summary: Each entry's value.}
  - {name: x, in: dtype, shape: [x_extent], summary: The vector.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows.}
  - {name: nnz, scalar: u32, axis: n, summary: The number of stored entries.}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns.}
constants:
  ../sizes.hpp:
    strip: accy::sparse::kStrip
    most_threads: accy::sparse::kMostBundleThreads
    rows_per_thread: accy::sparse::kRowsPerThread
    cut_bytes: sizeof(accy::sparse::CutSegment)
    join_threads: accy::sparse::kJoinThreads
let:
  # For auto. A block multiplies a tile of the entries at a time. Long blocks even out a small matrix's rows, and short
  # ones wait less at their barriers.
  has_many_waves: nnz > 32768 * sm_count
  warps: "ceil_div(min(threads, most_threads), has_many_waves ? 64 : 32)"
  tile: strip * strips * warps
  # Its bundle has the rows that nearly fill a tile on average, or fewer if multiprocessors would be idle.
  bundle_entries: clamp(nnz / (3 * sm_count), strip, tile * 15 / 16)
  bundle_rows: clamp(bundle_entries * rows / max(1, nnz), 1, rows_per_thread * 32 * warps)
  bundles: ceil_div(rows, bundle_rows)
  team_shift: min(5, bit_width(32 * warps / bundle_rows / 2))
  # Extra blocks share out the bundles that turn out much larger. A small matrix has none.
  chunk: max(longest_span, ceil_div(nnz, 32 * sm_count))
  chunks: "rows > 0 && nnz > 2 * chunk ? ceil_div(nnz, chunk) : 0"
  cuts_rows: nnz > 4194304 || min(nnz, x_extent) > one_launch_row
  cut_chunks: "cuts_rows ? chunks : 0"
require:
  - check: "accumulation_dtype == (dtype == f64 ? f64 : f32)"
    message: accumulation_dtype must be f64 for f64, and f32 otherwise
  - {check: structure != row_warp || threads % 32 == 0, message: row_warp needs threads to be a multiple of 32}
source: kernels.cu
scratch:
  - {name: cuts, when: structure == auto, type: u8, shape: [cut_chunks, cut_bytes]}
  - {name: partials, when: structure == auto, type: accumulation_dtype, shape: [cut_chunks]}
steps:
  - when: structure == row_thread
    kernel: accy::sparse::csr_rows<{dtype}, {index_dtype}, 1>
    grid: ["ceil_div(rows, threads)"]
    block: [threads]
    overlap: any
  - when: structure == row_warp
    kernel: accy::sparse::csr_rows<{dtype}, {index_dtype}, 32>
    grid: ["ceil_div(rows, threads / 32)"]
    block: [threads]
    overlap: any
  - when: structure == auto
    kernel: accy::sparse::csr_bundles<{dtype}, {index_dtype}, {strips}>
    args: [y, row_ptr, cols, values, x, rows, nnz, x_extent, u32(bundle_rows), u32(team_shift), u32(chunk), u32(chunks),
           cuts_rows, cuts, partials]
    grid: [chunks + bundles]
    block: [32 * warps]
    shared_bytes: tile * sizeof(accumulation_dtype)
    overlap: any
  - when: structure == auto
    kernel: accy::sparse::join_slices<{dtype}, 1>
    args: [y, rows, u32(1), u32(1), u32(chunks), cuts, partials]
    grid: ["ceil_div(cut_chunks, join_threads)"]
    block: [join_threads]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::sparse::spmv_csr<{dtype}, {index_dtype}>
  workspace: [rows, nnz]
