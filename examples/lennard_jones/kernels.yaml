families: [step]
instances:
  - {family: spatial.neighbor_list, dtype: f64, periodic: true}
  - {family: md.step}
  - {family: reduce.reduce, dtype: f64}
