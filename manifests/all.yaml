# Every built-in family, variant and type.
include:
  - compaction.yaml
  - histogram.yaml
  - random.yaml
  - reduce.yaml
  - scan.yaml
  - sort.yaml
  - sparse.yaml
  - spatial.yaml
