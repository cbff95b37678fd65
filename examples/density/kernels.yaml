instances:
  - family: spatial.neighbor_count
