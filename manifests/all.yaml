# Every built-in family, variant and type, though not every combination of them.
include:
  - compaction.yaml
  - histogram.yaml
  - random.yaml
  - reduce.yaml
  - scan.yaml
  - sort.yaml
  - sparse.yaml
  - spatial.yaml
