family: spatial.grid_cells
summary: The cell of each point in a uniform 2-D grid.
description: |
  Along each axis, a point lies in cell `trunc((v - origin) * inv_cell_size)`, with both operations rounded to f32.
  Points outside the grid go to its nearest cell, and a NaN coordinate to cell 0 of that axis. The id is
  `row * dims_x + column`.

  This is the first stage of a chain: `grid_cells`, `sort.radix_pairs` on (id, point number), `grid_count`, an exclusive
  `scan.prefix_sum` of the counts, and `grid_neighbor_count`. `spatial.grid_build` and `spatial.neighbor_count` do such
  jobs in one call, and faster.
target: accy.kernel.spatial.grid_cells_family_{threads}_f32
parameters:
  threads: {default: 256, min: 32, max: 1024, tune: [32, 64, 128, 256, 512, 1024], summary: Threads per block.}
arguments:
  - {name: cells, out: i32, shape: [count], summary: Each point's cell id.}
  - {name: x, in: f32, shape: [count], summary: First coordinates.}
  - {name: y, in: f32, shape: [count], summary: Second coordinates.}
  - {name: count, scalar: u32, axis: p, summary: The number of points.}
  - {name: origin_x, scalar: f32, summary: Where the first column starts.}
  - {name: origin_y, scalar: f32, summary: Where the first row starts.}
  - {name: inv_cell_size, scalar: f32, summary: Cells per unit of length.}
  - {name: dims_x, scalar: u32, min: 1, max: 2147483647, summary: Columns of the grid.}
  - {name: dims_y, scalar: u32, min: 1, max: 2147483647, summary: Rows of the grid.}
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: finite(origin_x) && finite(origin_y), message: the origin must be finite}
  - {check: finite(inv_cell_size) && inv_cell_size > 0, message: inv_cell_size must be finite and positive}
  - {check: dims_x * dims_y <= 2147483647, message: the grid may have at most 2147483647 cells}
source: kernels.cuh
steps:
  - kernel: accy::spatial::find_cells<{threads}, 4>
    grid: ["ceil_div(count, threads * 4)"]
    block: [threads]
    overlap: any
cpu:
  source: cpu.hpp
  function: accy::spatial::grid_cells
  options: [-fno-trapping-math]
