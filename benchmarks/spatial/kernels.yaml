instances:
  - family: spatial.grid_cells
  - family: spatial.grid_count
  - family: spatial.grid_neighbor_count
    offsets_dtype: i32
  - family: spatial.grid_build
  - family: spatial.neighbor_count
