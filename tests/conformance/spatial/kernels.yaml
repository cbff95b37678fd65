instances:
  - {family: spatial.grid_cells, threads: [32, 256]}
  - {family: spatial.grid_count}
  - {family: spatial.grid_count, cells: 64, threads: [96, 1024]}
  - {family: spatial.grid_neighbor_count, offsets_dtype: [f32, i32]}
  - {family: spatial.grid_neighbor_count, threads: 32}
  - {family: spatial.grid_build}
  - {family: spatial.grid_build, threads: 32, items: 1, direct_limit: 0}
  - {family: spatial.neighbor_count}
  - {family: spatial.neighbor_count, threads: 96, direct_limit: 0}
  # For the staged chain.
  - {family: sort.radix_pairs, dtype: i32}
  - {family: scan.prefix_sum, mode: exclusive, dtype: f32}
