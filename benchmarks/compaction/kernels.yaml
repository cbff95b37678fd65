instances:
  - {family: compaction.select, predicate: greater, output: [values, indices]}
  - {family: compaction.select, predicate: mask, dtype: f64}
  - {family: compaction.filter, predicate: greater}
