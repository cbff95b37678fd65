family: own.tensor_cores
parameters:
  kernel: [wmma_square, wmma_tall, wmma_wide, wmma_s8, wmma_bf16, wmma_tf32, mma_f16]
arguments:
  - {name: c, inout: i32, shape: [32, 32]}
  - {name: a, in: i32, shape: [32, 32]}
  - {name: b, in: i32, shape: [32, 32]}
source: tensor_cores.cu
steps:
  - {kernel: "{kernel}", grid: [1], block: [32]}
cpu: emulated
