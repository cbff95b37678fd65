families: [families]
instances:
  - family: test.affine
