family: spatial.grid_build
summary: Sorts points into the cells of a uniform 2-D grid.
description: |
  Points are placed as by `spatial.grid_cells`. Those of cell `c` are `sorted_indices[offsets[c]]` up to, but not
  including, `sorted_indices[offsets[c + 1]]`, in ascending order. The last offset is `count`.

  The time grows with the points and with the cells, whether the points share one cell or most cells are empty. The
  workspace grows with the points alone.
target: accy.kernel.spatial.grid_build_family_{threads}_f32
parameters:
  threads: {default: 256, min: 32, max: 1024, tune: [32, 64, 128, 256, 512, 1024], summary: Threads per block.}
  items: {default: 4, min: 1, max: 8, tune: [1, 2, 4, 8], summary: Points per thread.}
  direct_limit:
    default: 5120
    min: 0
    max: 8192
    tune: [2048, 5120, 8192]
    summary: Up to this many points, in up to twice as many cells, a GPU compares all pairs in one launch.
let:
  direct: count <= direct_limit && cells <= 2 * direct_limit
  point_bits: 13  # enough for the largest direct_limit
  cells: dims_x * dims_y
  key_bits: max(bit_width(cells - 1), 1)
  group_cells: 256
  group_blocks: ceil_div(cells + 1, threads / 32 * group_cells)
arguments:
  - {name: sorted_indices, out: i32, shape: [count], summary: "Point numbers, by cell."}
  - {name: offsets, out: i32, shape: [cells + 1], summary: Where each cell starts in sorted_indices.}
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
scratch:
  - {name: ids, type: u32, shape: [count], when: "!direct"}
  - {name: sorted_ids, type: u32, shape: [count], when: "!direct"}
source: kernels.cu
steps:
  - cases:
      - when: direct
        kernel: accy::spatial::rank_all_keys<1024, {point_bits}>
        grid: ["ceil_div(count + cells + 1, 32)"]
        block: [1024]
        overlap: any
      - otherwise:
          - kernel: accy::spatial::find_cells<{threads}, {items}>
            args: [ids, x, y, count, origin_x, origin_y, inv_cell_size, dims_x, dims_y]
            grid: ["ceil_div(count, threads * items)"]
            block: [threads]
            overlap: any
          - family: sort.radix_pairs
            parameters: {dtype: u32, numbered: true}
            args: [sorted_ids, sorted_indices, ids, count, u32(key_bits)]
          - kernel: accy::spatial::find_offsets<{threads}, {items}, {group_cells}>
            args: [offsets, sorted_ids, count, u32(cells), u32(group_blocks)]
            grid: ["group_blocks + ceil_div(count, threads * items)"]
            block: [threads]
            overlap: any
cpu:
  source: cpu.cpp
  function: accy::spatial::grid_build
  options: [-fno-trapping-math]
  workspace: [count]
