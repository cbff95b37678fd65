family: sparse.spmv_coo
version: 2
summary: y += A·x, for a matrix given as a list of entries.
description: |
  Entries may come in any order, and repeated ones add up. Sums are kept in `accumulation_dtype` and rounded once.

  An entry whose row is out of range is padding, and adds nothing whatever its value or `x` holds. So is one whose
  column is out of range and whose value is 0. Any other entry whose column is out of range makes its row NaN.

  `auto` and `element_thread` add in no fixed order, so the last bits may differ from run to run, and a GPU may flush
  f32 subnormals. `auto` takes linear time in any order. It is fastest when the entries are sorted by row, because it
  sums each run of one row before it touches `y`.

  `row_thread` gives the same bits on every run. On a GPU each row reads every entry, so it is used only when named or
  tuned.
target: accy.kernel.sparse.spmv_coo_{structure}_family_{threads}_{dtype}
parameters:
  structure:
    values: [auto, element_thread, row_thread]
    tune: true
    summary: element_thread gives each entry a thread and is for f32 only. row_thread gives each row one.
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
    summary: Threads per block. auto rounds up to whole warps.
  strips:
    when: structure == auto
    default: 2
    min: 1
    max: 4
    tune: [1, 2, 3]
    summary: A warp takes this many times 128 entries in one step.
arguments:
  - {name: y, inout: dtype, shape: [rows], summary: What the product is added to.}
  - {name: row_indices, in: index_dtype, shape: [nnz], summary: Each entry's row.}
  - {name: cols, in: index_dtype, shape: [nnz], summary: Each entry's column.}
  - {name: values, in: dtype, shape: [nnz], summary: Each entry's value.}
  - {name: x, in: dtype, shape: [x_extent], summary: The vector.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows.}
  - {name: nnz, scalar: u32, axis: n, summary: The number of stored entries.}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns.}
constants:
  ../sizes.hpp: {quad: accy::sparse::kQuad, strip: accy::sparse::kStrip, join_threads: accy::sparse::kJoinThreads}
let:
  warps: ceil_div(threads, 32)
  tile: strip * strips
  # Longer spans spare a giant row's atomics, where the grid still has many waves.
  span: tile * clamp(nnz / (256 * sm_count * tile), 1, 8)
  rounds_later: structure == auto && dtype != accumulation_dtype
require:
  - check: "accumulation_dtype == (dtype == f64 ? f64 : f32)"
    message: accumulation_dtype must be f64 for f64, and f32 otherwise
  - {check: structure != element_thread || dtype == f32, message: element_thread is for f32 only}
only_on_request: structure == row_thread
source: kernels.cu
scratch:
  - {name: sums, when: rounds_later, type: f32, shape: [rows]}
steps:
  - when: structure == element_thread
    kernel: accy::sparse::coo_element_thread<{dtype}, {index_dtype}>
    grid: ["ceil_div(nnz, threads)"]
    block: [threads]
    overlap: any
  - when: structure == row_thread
    kernel: accy::sparse::coo_row_thread<{dtype}, {index_dtype}>
    grid: ["ceil_div(rows, threads)"]
    block: [threads]
    overlap: any
  - when: rounds_later
    kernel: accy::scan::clear<float>
    args: [sums, rows]
    grid: ["min(ceil_div(rows, 1024), 64 * sm_count)"]
    block: [256]
    overlap: any
  - when: structure == auto
    kernel: accy::sparse::coo_runs<{dtype}, {index_dtype}, {strips}>
    args: ["rounds_later ? sums : y", row_indices, cols, values, x, rows, nnz, x_extent, u32(span)]
    grid: ["ceil_div(nnz, span * warps)"]
    block: [32 * warps]
    overlap: any
  - when: rounds_later
    kernel: accy::sparse::coo_round<{dtype}>
    args: [y, sums, rows]
    grid: ["ceil_div(rows, quad * join_threads)"]
    block: [join_threads]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::sparse::spmv_coo<{dtype}, {index_dtype}>
  workspace: [rows, nnz]
