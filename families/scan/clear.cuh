#pragma once

#include <accy/memory.cuh>

namespace accy::scan {

// Unlike a `fill` step, this lets the next step overlap it.
template <typename Word>
__global__ void clear(Word* words, u32 count) {
  follow_previous_kernel();
  const u32 index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) words[index] = 0;
}

}  // namespace accy::scan
