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
  # A sample of the types. The benchmarks hold the same, so that both share their compiled code.
  - {family: spatial.neighbor_list, dims: 3, dtype: f32, periodic: false, pairs: full}
  - {family: spatial.neighbor_list, dims: 3, dtype: f32, periodic: false, pairs: half, largest_team: 1}
  - {family: spatial.neighbor_list, dims: 2, dtype: f64, periodic: false, pairs: full, largest_team: 1}
  - {family: spatial.neighbor_list, dims: 2, dtype: f64, periodic: false, pairs: half}
  - {family: spatial.neighbor_list, dims: 3, dtype: f64, periodic: true, pairs: full, largest_team: 1}
  - {family: spatial.neighbor_list, dims: 3, dtype: f64, periodic: true, pairs: half}
  - {family: spatial.neighbor_list, dims: 2, dtype: f32, periodic: true, pairs: full}
  - {family: spatial.neighbor_list, dims: 2, dtype: f32, periodic: true, pairs: half, largest_team: 1}
  # For the staged chain.
  - {family: sort.radix_pairs, dtype: i32}
  - {family: scan.prefix_sum, mode: exclusive, dtype: f32}
