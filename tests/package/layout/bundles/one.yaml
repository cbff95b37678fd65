architectures: [emulator]
families: [../../tutorial/kernels]
instances:
  - family: demo.saxpy
