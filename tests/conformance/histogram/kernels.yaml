instances:
  - family: histogram.histogram
    variant: [auto, direct, shared_bins]
    accumulate: [false, true]
  - {family: histogram.histogram, variant: [direct, shared_bins], threads: [1, 33, 1024], max_bins: 300}
  - {family: histogram.histogram, threads: 1}
  - {family: histogram.histogram, threads: 20, loads: 2, max_slices: 1, one_launch_count: 0}
  - {family: histogram.histogram, dtype: [f32, f64], binning: last_edge_inclusive, threads: 20}
  - {family: histogram.histogram, dtype: i32}
  - {family: histogram.histogram, dtype: u8, accumulate: [false, true]}
  - {family: histogram.histogram, dtype: i32, variant: direct}
  - {family: histogram.histogram, dtype: u8, variant: shared_bins}
