#include "../../../families/sort/radix_pairs/kernels.cu"

__global__ void look_back_from_each_tile(unsigned* targets, const unsigned* states, unsigned) {
  targets[threadIdx.x] = threadIdx.x == 0 ? 0 : accy::sort::look_back(states, threadIdx.x);
}
