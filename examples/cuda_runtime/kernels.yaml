instances:
  - family: compaction.select
