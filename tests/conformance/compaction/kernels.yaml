instances:
  - family: compaction.filter
    predicate: [nonzero, greater]
    dtype: [f32, i32]
    threads: [32, 96, 256, 1024]
  - family: compaction.filter
    threads: 32
    static: {extent: 8}
    target: accy.kernel.compaction.filter8_32_f32
  - family: compaction.select
    predicate: [nonzero, greater]
    dtype: [f32, i32]
    output: [values, indices]
  # The single pass on short inputs: with its usual tiles, and with tiles so small that the look-back tree is deep.
  - family: compaction.select
    predicate: greater
    output: [values, indices]
    single_pass_above: 0
  - family: compaction.select
    dtype: i32
    output: indices
    threads: 32
    vectors: 1
    single_pass_above: 0
  # Each further type and predicate, with each output and in both ways of passing counts between tiles.
  - {family: compaction.select, dtype: u32, predicate: less}
  - {family: compaction.select, dtype: f64, predicate: [less, mask]}
  - {family: compaction.select, dtype: i64, predicate: greater, output: indices, single_pass_above: 0}
  - {family: compaction.select, dtype: i64, predicate: mask, output: indices}
  - {family: compaction.select, predicate: mask, single_pass_above: 0}
