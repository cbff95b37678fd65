instances:
  - {family: scan.prefix_sum, threads: tune, vectors: tune}
  - {family: scan.prefix_sum, single_pass_above: tune}
