family: bench.rows
summary: A user's sparse product, where each instance is a kernel of its own
target: bench.rows_{lanes}_{threads}_{dtype}
parameters:
  lanes: {values: [1, 32]}
  threads: {default: 256}
  dtype: {values: [f32, f16, f64]}
  copy: {default: 0, summary: Makes a sweep as large as wanted.}
arguments:
  - {name: y, out: dtype, shape: [rows]}
  - {name: row_ptr, in: i32, shape: [rows + 1]}
  - {name: cols, in: i32, shape: [nnz]}
  - {name: values, in: dtype, shape: [nnz]}
  - {name: x, in: dtype, shape: [rows]}
  - {name: rows, scalar: u32, axis: r}
  - {name: nnz, scalar: u32, axis: n}
source: rows.cu
steps:
  - kernel: "multiply_rows<{dtype}, {dtype == f64 ? f64 : f32}, {lanes}, {threads}, {copy}>"
    grid: ["ceil_div(rows * lanes, threads)"]
    block: [threads]
