family: sparse.coo_to_csr
summary: Turns a list of entries into compressed sparse rows.
description: |
  Entries may come in any order. Each row's columns come out ascending, and the entries that share a row and a column
  become one. Its value is their sum, as `reduce.by_key` gives it: kept in f64, rounded once, and the same on every run
  on one device. An entry whose sum is 0 stays. Swapping `row_indices` with `cols`, and `rows` with `x_extent`,
  transposes the matrix.

  `row_ptr[rows]` is the number of entries that are left. The rest of `csr_cols` is −1, and of `csr_values` 0. So the
  sparse products can take the result with the same `nnz`, and nothing needs to be read back.

  If any index is out of range, all of `row_ptr` is −1 and no entry is left. A product with that matrix is NaN.

  On the CPU it is fastest when the entries are ordered by rows or by columns, and have no duplicates.
target: accy.kernel.sparse.coo_to_csr_family_{dtype}
parameters:
  dtype: {values: [f32, f64], summary: The type of the values.}
arguments:
  - {name: row_ptr, out: i32, shape: [rows + 1], summary: "Where each row starts, and where the last one ends."}
  - {name: csr_cols, out: i32, shape: [nnz], summary: "The columns, row by row."}
  - {name: csr_values, out: dtype, shape: [nnz], summary: Their values.}
  - {name: row_indices, in: i32, shape: [nnz], summary: Each entry's row.}
  - {name: cols, in: i32, shape: [nnz], summary: Each entry's column.}
  - {name: values, in: dtype, shape: [nnz], summary: Each entry's value.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows.}
  - {name: nnz, scalar: u32, axis: n, summary: The number of entries.}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns.}
let:
  # A key is a row and a column, in as few bits as they need, since the sort's time follows those.
  column_bits: bit_width(max(x_extent, 1) - 1)
  key_bits: max(1, bit_width(max(rows, 1) - 1) + column_bits)
  threads: 256
  items: 4
  group_rows: 256
  group_blocks: ceil_div(rows + 1, threads / 32 * group_rows)
  entry_blocks: ceil_div(nnz, threads * items)
source: kernels.cu
scratch:
  - {name: keys, type: u64, shape: [nnz]}
  - {name: sorted_keys, type: u64, shape: [nnz]}
  - {name: copied_values, type: u8, shape: [nnz, sizeof(dtype)]}
  - {name: sorted_values, type: u8, shape: [nnz, sizeof(dtype)]}
  - {name: key_count, type: u64, shape: [1]}
  - {name: has_stray, type: u32, shape: [1]}
steps:
  - kernel: accy::scan::clear<accy::u32>
    args: [has_stray, u32(1)]
    grid: [1]
    block: [32]
    overlap: any
  - kernel: accy::sparse::make_keys<{dtype}, {threads}, {items}>
    args: [keys, copied_values, has_stray, row_indices, cols, values, rows, nnz, x_extent, u32(column_bits)]
    grid: [entry_blocks]
    block: [threads]
    overlap: any
  - family: sort.radix_pairs
    parameters: {dtype: u64, value_dtype: "{dtype == f64 ? i64 : i32}"}
    args: [sorted_keys, sorted_values, keys, copied_values, nnz, u32(key_bits)]
  - family: reduce.by_key
    parameters: {key_dtype: u64, dtype: "{dtype}"}
    args: [keys, csr_values, key_count, sorted_keys, sorted_values, u64(nnz)]
  - kernel: accy::sparse::unpack_keys<{dtype}, {threads}, {items}, {group_rows}>
    args: [row_ptr, csr_cols, csr_values, keys, key_count, has_stray, rows, nnz, u32(column_bits), u32(group_blocks)]
    grid: [group_blocks + entry_blocks]
    block: [threads]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::sparse::coo_to_csr<{dtype}>
  args: [row_ptr, csr_cols, csr_values, row_indices, cols, values, rows, nnz, x_extent, u32(column_bits), u32(key_bits)]
  workspace: [nnz]
