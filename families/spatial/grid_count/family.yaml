family: spatial.grid_count
summary: How many of each block's cell ids fall in each cell.
description: |
  The ids are cut into blocks of `threads`. `counts[cell, block]` is the number of that block's ids equal to `cell`,
  after each id is clamped to `[0, cells_total - 1]`. An exclusive prefix sum of `counts` then holds the start of cell
  `c` at `c * blocks`, which is how `spatial.grid_neighbor_count` reads it.
target: accy.kernel.spatial.grid_count_family_{cells}_{threads}_i32
parameters:
  cells: {default: 4096, min: 1, max: 4096, summary: The most cells that a call may have.}
  threads: {default: 256, min: 32, max: 1024, summary: Ids per block. It sets the layout of the counts.}
let:
  blocks: ceil_div(count, threads)
arguments:
  - {name: counts, out: f32, shape: [cells_total, blocks], summary: "The counts, one row per cell."}
  - {name: ids, in: i32, shape: [count], summary: Cell ids.}
  - {name: count, scalar: u32, axis: p, summary: The number of ids.}
  - {name: cells_total, scalar: u32, axis: c, min: 1, summary: The number of cells.}
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: cells_total <= cells, message: cells_total exceeds the cells that this entry was built for}
source: kernels.cu
steps:
  - kernel: accy::spatial::count_block_cells<{cells}, {threads}>
    grid: [blocks]
    block: [threads]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::spatial::grid_count
  args: [counts, ids, count, cells_total, u32(threads)]
  workspace: [cells_total]
