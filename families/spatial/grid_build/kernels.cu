#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../grid_cells/kernels.cuh"
#include "../search.hpp"

namespace accy::spatial {

// The first slot whose key is not below `target`, or `count`. Each round cuts the range in 32, so few loads depend on
// one another.
ACCY_INLINE u32 warp_lower_bound(const u32* keys, u32 count, u32 target) {
  u32 begin = 0;
  u32 end = count;
  while (begin < end) {
    const u32 step = ceil_div(end - begin, kWarpSize);
    const u32 probe = begin + (lane_id() + 1) * step - 1;
    begin += step * __popc(__ballot_sync(kFullWarp, probe < end && keys[probe] < target));
    end = smaller(end, begin + step - 1);
  }
  return begin;
}

// Each cell searches for its start, so neither a crowded cell nor a long stretch of empty ones holds a thread up. The
// block first narrows the search to the points of its own cells.
template <u32 Threads, u32 Items>
__global__ void __launch_bounds__(Threads) find_offsets(i32* offsets, const u32* sorted_ids, u32 count, u32 cells) {
  __shared__ u32 bounds[2];
  const u32 first_cell = blockIdx.x * (Threads * Items);
  wait_for_previous_kernel();
  for (u32 side = warp_id(); side < 2; side += Threads / kWarpSize) {
    const u32 bound = warp_lower_bound(sorted_ids, count, first_cell + side * (Threads * Items));
    if (lane_id() == 0) bounds[side] = bound;
  }
  __syncthreads();

  u32 own_cells[Items];
  u32 starts[Items];
  ACCY_UNROLL
  for (u32 item = 0; item < Items; ++item) own_cells[item] = first_cell + item * Threads + threadIdx.x;
  lower_bounds(starts, own_cells, sorted_ids, bounds[0], bounds[1]);
  ACCY_UNROLL
  for (u32 item = 0; item < Items; ++item) {
    if (own_cells[item] <= cells) offsets[own_cells[item]] = starts[item];
  }
}

}  // namespace accy::spatial
