instances:
  - {family: histogram.histogram, dtype: [f32, f64, i32, u8]}
  - {family: histogram.histogram, binning: last_edge_inclusive}
