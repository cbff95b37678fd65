family: test.handshake
summary: Sets flags[0], and waits until another thread sets flags[1]
arguments:
  - {name: flags, inout: i32, shape: [2]}
source: handshake.cu
steps:
  - {kernel: handshake, grid: [1], block: [1]}
cpu: {source: handshake.cpp, function: handshake}
