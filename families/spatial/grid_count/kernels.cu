#include <accy/memory.cuh>

#include "../grid.hpp"

namespace accy::spatial {

// A block's counts are a column of the output, where each would take a memory sector of its own. So the blocks of a
// group trade work: each reads all the group's ids, and writes all the group's columns for its share of the cells.
template <u32 Cells, u32 Threads>
__global__ void __launch_bounds__(Threads)
    count_block_cells(float* counts, const i32* ids, u32 count, u32 cells_total) {
  follow_previous_kernel();
  constexpr u32 kGroup = 8;
  __shared__ u32 tallies[Cells + kGroup];
  const u32 first_block = blockIdx.x / kGroup * kGroup;
  const u32 members = smaller(kGroup, gridDim.x - first_block);
  const u32 share = ceil_div(cells_total, members);
  const u32 first_cell = smaller(blockIdx.x % kGroup * share, cells_total);
  const u32 own_cells = smaller(share, cells_total - first_cell);
  const auto position = [&](u32 member) { return (first_block + member) * Threads + threadIdx.x; };

  i32 group_ids[kGroup];
  ACCY_UNROLL
  for (u32 member = 0; member < kGroup; ++member) group_ids[member] = ids[smaller(position(member), count - 1)];
  for (u32 i = threadIdx.x; i < own_cells * members; i += Threads) tallies[i] = 0;
  __syncthreads();
  ACCY_UNROLL
  for (u32 member = 0; member < kGroup; ++member) {
    const u32 cell = clamp_index(group_ids[member], cells_total - 1) - first_cell;
    if (position(member) < count && cell < own_cells) atomicAdd(&tallies[cell * members + member], 1u);
  }
  __syncthreads();

  const u32 member = threadIdx.x % kGroup;
  if (member >= members) return;
  for (u32 cell = threadIdx.x / kGroup; cell < own_cells; cell += Threads / kGroup) {
    counts[u64{first_cell + cell} * gridDim.x + first_block + member] =
        static_cast<float>(tallies[cell * members + member]);
  }
}

}  // namespace accy::spatial
