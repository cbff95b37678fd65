families: [.]
instances:
  - family: test.sort_look_back
