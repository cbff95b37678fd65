#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../grid_cells/kernels.cuh"
#include "../search.hpp"

namespace accy::spatial {

// The whole job in one launch, for a few points and cells. A key is a cell and then a point's number. The number of
// points with a smaller key is a point's slot or, for the number 0, a cell's start. A block answers 32 such questions,
// one per lane, and its warps share out the points. A point's number has `PointBits`, and the rest must hold a cell.
template <u32 Threads, u32 PointBits>
__global__ void __launch_bounds__(Threads)
    rank_all_keys(i32* sorted_indices, i32* offsets, const float* x, const float* y, u32 count, float origin_x,
                  float origin_y, float inv_cell_size, u32 dims_x, u32 dims_y) {
  follow_previous_kernel();
  constexpr u32 kAboveAll = 0x7fffffff;
  constexpr u32 kWidth = Packet<u32>::kSize;
  __shared__ Packet<u32> keys[(1 << PointBits) / kWidth];
  __shared__ u32 ranks[kWarpSize];
  const Grid grid{origin_x, origin_y, inv_cell_size, dims_x, dims_y};
  const u32 vectors = ceil_div(count, kWidth);
  for (u32 v = threadIdx.x; v < vectors; v += Threads) {
    Packet<u32> four;
    ACCY_UNROLL
    for (u32 i = 0; i < kWidth; ++i) {
      const u32 point = smaller(v * kWidth + i, count - 1);
      const u32 padding = v * kWidth + i < count ? 0 : kAboveAll;
      four[i] = grid.cell(x[point], y[point]) << PointBits | point | padding;
    }
    keys[v] = four;
  }
  if (warp_id() == 0) ranks[lane_id()] = 0;
  __syncthreads();

  const u32 question = blockIdx.x * kWarpSize + lane_id();
  const u32 cell = question - count;
  const u32 own_key = question < count ? keys[question / kWidth][question % kWidth] : cell << PointBits;
  u32 rank = 0;
  for (u32 v = warp_id(); v < vectors; v += Threads / kWarpSize) {
    const Packet<u32> four = keys[v];
    ACCY_UNROLL
    for (const u32 key : four.items) rank += (key - own_key) >> 31;  // The sign: two instructions, not three.
  }
  atomicAdd(&ranks[lane_id()], rank);
  __syncthreads();

  if (warp_id() != 0) return;
  if (question < count) {
    sorted_indices[ranks[lane_id()]] = question;
  } else if (cell <= grid.cells()) {
    offsets[cell] = ranks[lane_id()];
  }
}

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
  follow_previous_kernel();
  __shared__ u32 bounds[2];
  const u32 first_cell = blockIdx.x * (Threads * Items);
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
