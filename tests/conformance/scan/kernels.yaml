instances:
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    dtype: [f32, i32, u32]
  # The single pass on short inputs: with its usual tiles, and with tiles so small that the look-back tree is deep.
  - family: scan.prefix_sum
    mode: [inclusive, exclusive]
    dtype: [f32, i32]
    single_pass_above: 0
  - family: scan.prefix_sum
    dtype: [f32, u32]
    threads: 32
    vectors: 1
    single_pass_above: 0
  - {family: scan.prefix_sum, accumulation_dtype: f32}
  - {family: scan.prefix_sum, accumulation_dtype: f32, mode: exclusive, single_pass_above: 0}
  # The same three kinds of tile for 64 bits.
  - {family: scan.prefix_sum, dtype: [f64, i64, u64]}
  - {family: scan.prefix_sum, dtype: [f64, u64], single_pass_above: 0}
  - {family: scan.prefix_sum, dtype: [f64, i64], mode: exclusive, threads: 32, vectors: 1, single_pass_above: 0}
