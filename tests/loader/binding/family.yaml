family: test.row_sums
summary: sums[r] = scale * the sum of table[r, :], plus bias[r]
target: row_sums_{dtype}
parameters:
  dtype: [f32, f64]
arguments:
  - {name: sums, out: dtype, shape: [rows]}
  - {name: table, in: dtype, shape: [rows, columns]}
  - {name: bias, in: dtype, shape: [rows], optional: true}
  - {name: rows, scalar: u32, axis: rows}
  - {name: columns, scalar: u32, max: 100, default: 1}
  - {name: scale, scalar: dtype, default: "dtype == f32 ? 0.5 : 2"}
source: row_sums.cu
steps:
  - {kernel: "row_sums<{dtype}>", grid: [rows], block: [1]}
