instances:
  - family: histogram.histogram
    variant: [auto, direct, shared_bins]
    accumulate: [false, true]
  - {family: histogram.histogram, dtype: [f64, i32, u8]}
  - {family: histogram.histogram, dtype: [f32, f64], binning: last_edge_inclusive}
