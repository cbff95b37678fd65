# The types are those of the conformance tests, so that the CPU code comes from the cache.
instances:
  - {family: histogram.histogram}
  - {family: histogram.histogram, dtype: [f32, f64], binning: last_edge_inclusive}
  - {family: histogram.histogram, dtype: [i32, u8]}
