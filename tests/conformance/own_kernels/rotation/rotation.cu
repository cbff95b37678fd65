// A cluster launch: each block takes its tile from the next block's shared memory.
#include <cooperative_groups.h>

__global__ void rotate_tiles(int* rotated, const int* values) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
  __trap();
#else
  __shared__ int tile[32];
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = values[i];
  cluster.sync();
  rotated[i] = *cluster.map_shared_rank(&tile[threadIdx.x], (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();  // a block's shared memory ends with the block
#endif
}
