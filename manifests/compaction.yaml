instances:
  - family: compaction.filter
    predicate: [nonzero, greater]
    dtype: [f32, i32]
  - family: compaction.filter
    threads: 32
    static: {extent: 8}
    target: accy.kernel.compaction.filter8_32_f32
  - family: compaction.select
    predicate: [nonzero, greater]
    dtype: [f32, i32]
    output: [values, indices]
  - {family: compaction.select, predicate: less, dtype: f64}
  - {family: compaction.select, predicate: less, dtype: u32, output: indices}
  - {family: compaction.select, predicate: mask, dtype: [f32, i64]}
