instances:
  - {family: spatial.grid_cells, threads: tune}
  - {family: spatial.grid_count}
  - {family: spatial.grid_neighbor_count, offsets_dtype: i32, threads: tune}
  - {family: spatial.grid_build, threads: [128, 256, 512], items: tune}
  - {family: spatial.grid_build, direct_limit: tune}
  - {family: spatial.neighbor_count, threads: tune}
  - {family: spatial.neighbor_count, direct_limit: tune}
