family: sparse.csr_plan
summary: Prepares a matrix in compressed sparse rows for many products by sparse.spmv_plan.
description: |
  The matrix is as `sparse.spmv_csr` takes it, and may have wrong indices too. The plan holds all of it, so the three arrays
  are not needed afterwards. New values need a new plan. Planning takes as long as some tens of products.

  A plan holds no address, so it may be copied. Its size is a bound: most matrices leave much of it unwritten, and products
  do not read those bytes.
target: accy.kernel.sparse.csr_plan_family_{dtype}
parameters:
  dtype: {values: [f32, f64], summary: The type of the values.}
arguments:
  - {name: plan, out: u8, shape: ["(sizeof(dtype) + 8) * (nnz + rows) + 4096"], align: 16, opaque: true,
     summary: The plan.}
  - {name: row_ptr, in: i32, shape: [rows + 1], summary: "Where each row starts, and where the last one ends."}
  - {name: cols, in: i32, shape: [nnz], summary: Each entry's column.}
  - {name: values, in: dtype, shape: [nnz], summary: Each entry's value.}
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
  # As in sparse.spmv_plan.
  tiles: max(1, ceil_div(rows + nnz, longest_span), min(ceil_div(rows + nnz, shortest_span), wave))
  cuts_rows: min(nnz, x_extent) > uncut_columns || nnz > uncut_entries
source: kernels.cu
scratch:
  - {name: has_wrong_offsets, type: u32, shape: [1]}
steps:
  - fill: has_wrong_offsets
  - kernel: accy::sparse::plan::check_offsets
    args: [has_wrong_offsets, row_ptr, rows, nnz]
    grid: ["ceil_div(rows, threads)"]
    block: [threads]
  - kernel: accy::sparse::plan::plan_tiles<{dtype}>
    args: [plan, row_ptr, cols, values, rows, nnz, x_extent, cuts_rows, has_wrong_offsets]
    grid: [tiles]
    block: [threads]
cpu:
  source: cpu.cpp
  function: accy::sparse::plan::csr_plan<{dtype}>
  workspace: [rows, nnz, x_extent]
