instances:
  - {family: sort.radix_pairs, dtype: u32, numbered: true}
  - {family: scan.prefix_sum}
  - {family: compaction.select, output: indices}
  - {family: histogram.histogram}
  - {family: spatial.grid_build}
  - {family: spatial.grid_neighbor_count, offsets_dtype: i32}
  - {family: spatial.neighbor_count}
  - {family: spatial.neighbor_list, dtype: f64, periodic: true}
