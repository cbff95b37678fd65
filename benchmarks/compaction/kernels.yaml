instances:
  - {family: compaction.select, predicate: greater, output: [values, indices]}
  - {family: compaction.filter, predicate: greater}
