family: test.rows
summary: Each row's sum and its first element
target: rows_{dtype}
parameters:
  dtype: [f32, f64]
  scaled: false
arguments:
  - {name: summary, out: dtype, shape: [rows, 2]}
  - {name: table, in: dtype, shape: [rows, columns]}
  - {name: rows, scalar: u32, axis: rows}
  - {name: columns, scalar: u32, min: 1, max: 100}
  - {name: scale, scalar: dtype, when: scaled}
source: rows.cu
steps:
  - {kernel: "summarise<{dtype}>", grid: [rows], block: [1], args: [summary, table, columns, scale], when: scaled}
  - {kernel: "summarise<{dtype}>", grid: [rows], block: [1], args: [summary, table, columns, f32(1)], when: "!scaled"}
cpu: emulated
