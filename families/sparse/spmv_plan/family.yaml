family: sparse.spmv_plan
summary: y = A·x, for a matrix that sparse.csr_plan has prepared.
description: |
  For solvers, which multiply by one matrix many times. It gives what `sparse.spmv_csr` gives, NaN rows included. The order
  of the sums is open, but a plan gives the same bits on every run.

  All of `y` is NaN if the plan has another layout than this call expects. The layout depends on `dtype`, on the extents, on
  the CPU's instruction-set level, and on the release that built the bundle. All GPUs and the emulator share one, which differs
  from the CPU's. The number of threads does not matter. Beyond that check, the plan's bytes are trusted: a damaged
  plan can make the product leave its buffers. Where a call infers its extents, pass the `rows` and `nnz` of the plan:
  a `y` of the wrong length is then an error, and not a reason for NaN.

  On the CPU it is fastest if `plan` is aligned to 64 bytes. On a GPU it takes one launch, and a short second one if the matrix has
  more than 16,384 columns or 2²² entries. In a smaller matrix one block sums each row, so a row that repeats its columns many
  times is right but slow.
target: accy.kernel.sparse.spmv_plan_family_{dtype}
parameters:
  dtype: {values: [f32, f64], summary: "The type of the values, x and y, and of the sums."}
arguments:
  - {name: y, out: dtype, shape: [rows], summary: The product.}
  - {name: plan, in: u8, shape: ["(sizeof(dtype) + 8) * (nnz + rows) + 4096"], align: 16, opaque: true,
     summary: From sparse.csr_plan.}
  - {name: x, in: dtype, shape: [x_extent], summary: The vector.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows.}
  - {name: nnz, scalar: u32, axis: n, summary: The number of stored entries.}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns.}
constants:
  ../plan/tiles.hpp:
    threads: accy::sparse::plan::kTileThreads
    shortest_span: accy::sparse::plan::kShortestSpan
    longest_span: accy::sparse::plan::kLongestSpan
    wave: accy::sparse::plan::kTilesInWave
    uncut_columns: accy::sparse::plan::kUncutColumns
    uncut_entries: accy::sparse::plan::kUncutEntries
let:
  # As in sparse.csr_plan. Neither reads a fact of the device, so a plan serves any GPU.
  tiles: max(1, ceil_div(rows + nnz, longest_span), min(ceil_div(rows + nnz, shortest_span), wave))
  cuts_rows: min(nnz, x_extent) > uncut_columns || nnz > uncut_entries
source: kernels.cu
scratch:
  - {name: tails, type: dtype, shape: ["cuts_rows ? tiles : 0"]}
steps:
  - kernel: accy::sparse::plan::multiply_tiles<{dtype}>
    args: [y, plan, x, rows, nnz, x_extent, "cuts_rows ? tails : null"]
    grid: ["rows == 0 ? 0 : tiles"]
    block: [threads]
    overlap: any
  - when: cuts_rows && rows != 0
    kernel: accy::sparse::plan::join_tiles<{dtype}>
    args: [y, plan, rows, nnz, x_extent, tails, u32(tiles)]
    grid: ["ceil_div(tiles, threads)"]
    block: [threads]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::sparse::plan::spmv_plan<{dtype}>
