family: bench.ordinary
summary: Ordinary CUDA kernels, run on the CPU.
target: bench.ordinary_{job}
parameters:
  job:
    values: [saxpy, strided_add, stencil, jacobi, tree_sum, shuffle_sum, block_scan, tiled_product, transpose, softmax,
             histogram, spmv, nbody]
arguments:
  - {name: y, out: f32, shape: [y_size]}
  - {name: x, in: f32, shape: [x_size]}
  - {name: w, in: f32, shape: [w_size]}
  - {name: index, in: i32, shape: [index_size]}
  - {name: n, scalar: i32}
  - {name: blocks_x, scalar: u32}
  - {name: blocks_y, scalar: u32}
  - {name: y_size, scalar: u64}
  - {name: x_size, scalar: u64}
  - {name: w_size, scalar: u64}
  - {name: index_size, scalar: u64}
let:
  is_square: job == jacobi || job == tiled_product || job == transpose
source: kernels.cu
steps:
  - kernel: "{job}"
    args: [y, x, w, index, n]
    grid: [blocks_x, blocks_y]
    block: ["is_square ? 16 : 256", "is_square ? 16 : 1"]
cpu: emulated
