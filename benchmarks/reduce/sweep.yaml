instances:
  - {family: reduce.reduce, threads: tune, vectors: tune}
  - {family: reduce.by_key, threads: tune, items: tune}
