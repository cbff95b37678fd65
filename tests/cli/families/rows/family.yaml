family: test.rows
summary: result[r, c] = table[r, c] + offsets[r + 1] - offsets[r] + bias[c]
arguments:
  - {name: result, out: i32, shape: [rows, columns]}
  - {name: flag, out: i32, shape: [1]}
  - {name: offsets, in: i32, shape: [rows + 1]}
  - {name: table, in: i32, shape: [rows, columns]}
  - {name: bias, in: i32, shape: [columns], optional: true}
  - {name: rows, scalar: u32, axis: r}
  - {name: columns, scalar: u32, axis: c, max: 1000}
source: rows.cu
steps:
  - {fill: flag, value: 7, when: rows > 2}
  - kernel: add_lengths
    grid: ["min(rows, 2 * sm_count)"]
    block: [4]
    args: [result, offsets, table, bias, rows, columns]
cpu: emulated
