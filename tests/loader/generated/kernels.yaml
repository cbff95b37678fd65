families: [.]
instances:
  - {family: test.scaled, threads: tune}
  - {family: test.scaled, static: {n: 8}, target: scaled_eight}
