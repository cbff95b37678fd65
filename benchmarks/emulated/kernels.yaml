families: [.]
instances:
  - family: bench.ordinary
    job: [saxpy, strided_add, stencil, jacobi, tree_sum, shuffle_sum, block_scan, tiled_product, transpose, softmax,
          histogram, spmv, nbody]
