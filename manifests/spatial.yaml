# Uniform 2-D grids, neighbour counts and neighbour lists.
instances:
  - family: spatial.grid_cells
  - family: spatial.grid_count
  - family: spatial.grid_neighbor_count
    offsets_dtype: [f32, i32]
  - family: spatial.grid_build
  - family: spatial.neighbor_count
  - family: spatial.neighbor_list
    dims: [3, 2]
    dtype: [f32, f64]
    periodic: [false, true]
    pairs: [full, half]
