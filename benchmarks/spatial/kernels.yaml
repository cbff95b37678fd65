instances:
  - family: spatial.grid_cells
  - family: spatial.grid_count
  - family: spatial.grid_neighbor_count
    offsets_dtype: i32
  - family: spatial.grid_build
  - family: spatial.neighbor_count
  - {family: spatial.neighbor_list, dims: 3, dtype: f32, periodic: false, pairs: [full, half]}
  - {family: spatial.neighbor_list, dims: 2, dtype: f64, periodic: false, pairs: [full, half]}
  - {family: spatial.neighbor_list, dims: 3, dtype: f64, periodic: true, pairs: [full, half]}
  - {family: spatial.neighbor_list, dims: 2, dtype: f32, periodic: true, pairs: [full, half]}
