instances:
  - {family: compaction.select, predicate: greater, output: [values, indices], threads: tune, vectors: tune}
  - {family: compaction.select, predicate: greater, single_pass_above: tune}
