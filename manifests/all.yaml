# Every built-in family, variant and type.
include:
  - compaction.yaml
  - histogram.yaml
  - random.yaml
  - scan.yaml
  - sort.yaml
  - sparse.yaml
  - spatial.yaml
