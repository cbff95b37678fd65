families: [.]
instances:
  - family: test.stray
