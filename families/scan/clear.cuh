#pragma once

#include <accy/memory.cuh>

namespace accy::scan {

// Unlike a `fill` step, this overlaps the kernels before and after it. Any grid will do.
template <typename Word>
__global__ void clear(Word* words, u32 count) {
  follow_previous_kernel();
  for (u32 at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) words[at] = 0;
}

}  // namespace accy::scan
