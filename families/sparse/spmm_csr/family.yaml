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
  dtype: {values: [f32, f16, f64], summary: "The type of the values, x and y."}
  accumulation_dtype:
    values: [f32, f64]
    default: "{dtype == f64 ? f64 : f32}"
    summary: The type of the sums. It follows dtype.
  threads_x:
    default: 32
    min: 1
    max: 1024
    tune: [1, 2, 4, 8, 16, 32, 64]
    summary: A block's threads across the columns. auto uses only the product with threads_y, in whole warps.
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
  - {name: row_ptr, in: i32, shape: [rows + 1], summary: "Where each row starts, and where the last one ends."}
  - {name: cols, in: i32, shape: [nnz], summary: Each entry's column.}
  - {name: values, in: dtype, shape: [nnz], summary: Each entry's value.}
  - {name: x, in: dtype, shape: [x_extent, columns], summary: The dense matrix.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows of A.}
  - {name: nnz, scalar: u32, axis: n, summary: The number of stored entries.}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns of A.}
  - {name: columns, scalar: u32, axis: c, summary: The number of columns of X and Y.}
let:
  # segments.cuh explains these terms.
  warps: ceil_div(threads_x * threads_y, 32)
  adjacent_pack: min(16 / sizeof(dtype), max(1, columns & -columns))
  spaced_pack: min(16 / sizeof(dtype), 4)
  spaced: adjacent_pack < spaced_pack && columns > 4 * adjacent_pack
  pack: "spaced ? spaced_pack : adjacent_pack"
  packs: "rows == 0 ? 0 : ceil_div(columns, pack)"
  lanes: min(32, next_pow2(max(1, packs)))
  parts: min(32 / lanes, next_pow2(max(1, ceil_div(nnz / max(1, rows), gathers))))
  tiles: ceil_div(packs, lanes)
  bundles: ceil_div(rows, 32 / (lanes * parts))
  chunk: max(128 * gathers / min(lanes, 8), ceil_div(nnz, max(1, chunks_per_sm * sm_count / max(1, tiles))))
  chunks: "nnz > 8 * chunk ? ceil_div(nnz, chunk) : 0"
  cpu_path: "rows == 0 ? 0 : rows + nnz"
  cpu_work: cpu_path * ceil_div(columns, 16)
  cpu_tasks: "cpu_work < 16384 ? 0 : min(min(cpu_work / 4096, cpu_path / 16), 1 << bit_width(cpu_work / 512) / 2)"
require:
  - check: "accumulation_dtype == (dtype == f64 ? f64 : f32)"
    message: accumulation_dtype must be f64 for f64, and f32 otherwise
  - {check: threads_x * threads_y <= 1024, message: threads_x * threads_y must be at most 1024}
tune_require:
  - threads_x * threads_y <= 256
source: kernels.cu
scratch:
  - {name: cuts, when: structure == auto, type: u32, shape: [chunks, 2]}
  - {name: partials, when: structure == auto, type: accumulation_dtype, shape: [packs, chunks, pack]}
steps:
  - when: structure == row_column_thread
    kernel: accy::sparse::spmm_row_column_thread<{dtype}>
    grid: ["ceil_div(columns, threads_x)", "min(65535, ceil_div(rows, threads_y))"]
    block: [threads_x, threads_y]
  # Size 0 stands for the spaced pack.
  - for: {size: [0, 1, 2, 4, 8]}
    steps:
      - when: "structure == auto && size * sizeof(dtype) <= 16 && size == (spaced ? 0 : pack)"
        kernel: "accy::sparse::spmm_segments<{dtype}, {size == 0 ? spaced_pack : size}, {size == 0}, {gathers}>"
        args: [y, row_ptr, cols, values, x, rows, nnz, x_extent, columns, u32(lanes), u32(parts), u32(chunk),
               u32(chunks), cuts, partials]
        grid: ["ceil_div((chunks + bundles) * tiles, warps)"]
        block: [32 * warps]
      - when: "structure == auto && size * sizeof(dtype) <= 16 && size == (spaced ? 0 : pack)"
        kernel: "accy::sparse::spmm_join<{dtype}, {size == 0 ? spaced_pack : size}, {size == 0}>"
        args: [y, columns, u32(chunks), cuts, partials]
        grid: ["ceil_div(packs * ceil_div(chunks, 32), 8)"]
        block: [256]
        overlap: true
cpu:
  source: cpu.cpp
  function: accy::sparse::spmm_csr<{dtype}>
  scratch:
    - {name: ends, type: u32, shape: [cpu_tasks]}
    - {name: task_sums, type: accumulation_dtype, shape: [cpu_tasks, 2, columns]}
  args: [y, row_ptr, cols, values, x, rows, nnz, x_extent, columns, u32(cpu_tasks), ends, task_sums]
