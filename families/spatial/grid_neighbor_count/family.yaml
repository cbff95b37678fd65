family: spatial.grid_neighbor_count
version: 2
summary: How many other points lie within a radius of each point, given a built grid.
description: |
  Counts the listed points other than itself with `dx*dx + dy*dy <= radius*radius`, where each operation is rounded to
  f32 on its own. If the list places the points as `spatial.grid_cells` does, that is exactly what testing every pair
  gives. The radius may be as wide as a cell, give or take rounding: `radius * inv_cell_size` may be up to 1.00001.

  It looks at the 3×3 cells around each point, and further only where rounding can put a neighbour there.

  Cell `c` starts at slot `offsets[c * stride]` of `sorted_indices`, and the last cell ends at `count`. The outputs of
  `spatial.grid_build` fit with `offsets_dtype: i32` and a stride of 1. The exclusive prefix sum of
  `spatial.grid_count` fits with its number of blocks as the stride.

  Adjacent cells of a row form one run of slots. Its end is clamped to `[0, count]` and its start to `[0, end]`; an f32
  offset is truncated, and NaN reads as 0. An index outside `[0, count)` is skipped.
target: accy.kernel.spatial.grid_neighbor_count_family_{threads}_f32
parameters:
  offsets_dtype: {values: [f32, i32], summary: The type of the offsets.}
  threads: {default: 256, min: 32, max: 1024, tune: [32, 64, 128, 256, 512, 1024], summary: Threads per block.}
arguments:
  - {name: neighbors, out: i32, shape: [count], summary: Each point's number of neighbours.}
  - {name: x, in: f32, shape: [count], summary: First coordinates.}
  - {name: y, in: f32, shape: [count], summary: Second coordinates.}
  - {name: sorted_indices, in: i32, shape: [count], summary: "Point numbers, by cell."}
  - {name: offsets, in: offsets_dtype, shape: ["(dims_x * dims_y - 1) * stride + 1"], summary: Where each cell starts.}
  - {name: count, scalar: u32, axis: p, summary: The number of points.}
  - {name: origin_x, scalar: f32, summary: Where the first column starts.}
  - {name: origin_y, scalar: f32, summary: Where the first row starts.}
  - {name: inv_cell_size, scalar: f32, summary: Cells per unit of length.}
  - {name: dims_x, scalar: u32, min: 1, max: 2147483647, summary: Columns of the grid.}
  - {name: dims_y, scalar: u32, min: 1, max: 2147483647, summary: Rows of the grid.}
  - {name: stride, scalar: u32, min: 1, summary: The distance between two cells' offsets.}
  - {name: radius, scalar: f32, summary: "The greatest distance of a neighbour, at most one cell."}
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: finite(origin_x) && finite(origin_y), message: the origin must be finite}
  - {check: finite(inv_cell_size) && inv_cell_size > 0, message: inv_cell_size must be finite and positive}
  - {check: dims_x * dims_y <= 2147483647, message: the grid may have at most 2147483647 cells}
  - {check: finite(radius) && radius >= 0, message: radius must be finite and not negative}
  - {check: radius * inv_cell_size <= 1.00001, message: the radius exceeds a cell}
  - check: offsets_dtype == i32 || count <= 16777216
    message: f32 offsets are exact only up to 16777216 points; use offsets_dtype i32
source: kernels.cu
steps:
  - kernel: accy::spatial::count_listed_neighbors<{offsets_dtype}, {threads}>
    grid: ["ceil_div(count, threads)"]
    block: [threads]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::spatial::grid_neighbor_count<{offsets_dtype}>
  options: [-fno-trapping-math]
  workspace: [count]
