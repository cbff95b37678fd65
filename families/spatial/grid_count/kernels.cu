#include "../grid.hpp"

namespace accy::spatial {

template <u32 Cells, u32 Threads>
__global__ void __launch_bounds__(Threads)
    count_block_cells(float* __restrict__ counts, const i32* __restrict__ ids, u32 count, u32 cells_total) {
  __shared__ u32 tallies[Cells];
  const u32 point = blockIdx.x * Threads + threadIdx.x;
  const i32 id = point < count ? ids[point] : 0;
  for (u32 cell = threadIdx.x; cell < cells_total; cell += Threads) tallies[cell] = 0;
  __syncthreads();
  if (point < count) atomicAdd(&tallies[clamp_index(id, cells_total - 1)], 1u);
  __syncthreads();
  for (u32 cell = threadIdx.x; cell < cells_total; cell += Threads) {
    counts[u64{cell} * gridDim.x + blockIdx.x] = static_cast<float>(tallies[cell]);
  }
}

}  // namespace accy::spatial
