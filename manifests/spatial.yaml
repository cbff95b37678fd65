# Uniform 2-D grids and neighbour counts.
instances:
  - family: spatial.grid_cells
  - family: spatial.grid_count
  - family: spatial.grid_neighbor_count
    offsets_dtype: [f32, i32]
  - family: spatial.grid_build
  - family: spatial.neighbor_count
