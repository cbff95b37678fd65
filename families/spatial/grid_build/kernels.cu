#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../../sparse/row_groups.cuh"
#include "../grid_cells/kernels.cuh"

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

// The first `group_blocks` blocks give each group of cells a warp, and the others take `Items` points a thread.
template <u32 Threads, u32 Items, u32 GroupCells>
__global__ void __launch_bounds__(Threads)
    find_offsets(i32* offsets, const u32* sorted_ids, u32 count, u32 cells, u32 group_blocks) {
  follow_previous_kernel();
  const sparse::RowGroups<GroupCells> groups{offsets, cells};
  if (blockIdx.x < group_blocks) {
    return groups.finish_group(sparse::warp_in_grid(), count, true, [&](u32 slot) { return sorted_ids[slot]; });
  }
  struct Slot {
    u32 index;
    u32 cell;
    u32 previous_cell;
  };
  const u32 first = (blockIdx.x - group_blocks) * Threads * Items;
  sparse::for_batches<Items>(
      {first + threadIdx.x, smaller(first + Threads * Items, count)}, Threads,
      [&](u32 k) {
        return Slot{k, sorted_ids[k], sorted_ids[larger(k, 1u) - 1]};
      },
      [&](const Slot& slot) { groups.start_rows(slot.index, slot.cell, slot.previous_cell); });
}

}  // namespace accy::spatial
