#include "../grid_cells/cpu.hpp"

#include <utility>

#include "../../scan/prefix_sum.hpp"
#include "../cell_sort.hpp"

namespace accy::spatial {

// One thread counts the points in `offsets`, and notes each one's rank in its cell. Placing them then only reads the
// offsets, so all threads can share that.
inline void rank_and_place(const cpu::Context& context, i32* sorted_indices, i32* offsets, const u32* ids, u32* ranks,
                           u32 count, u32 cells) {
  constexpr u64 kPointsPerTask = 1 << 17;
  __builtin_memset(offsets, 0, (cells + 1) * sizeof(i32));
#pragma GCC unroll 4
  for (u64 point = 0; point < count; ++point) ranks[point] = offsets[ids[point]]++;
  scan::prefix_sum<true, i32, i32>(context, offsets, offsets, cells + 1);
  context.parallel_ranges(count, kPointsPerTask, [=](u64 begin, u64 end, u32) {
#pragma GCC unroll 4
    for (u64 point = begin; point < end; ++point) sorted_indices[offsets[ids[point]] + ranks[point]] = point;
  });
}

// Each of `slices` tasks counts its points into a row of `next`, which then gives both the offsets and the points'
// slots.
inline void count_and_place(const cpu::Context& context, i32* sorted_indices, i32* offsets, const float* x,
                            const float* y, u32 count, Grid grid, u32 slices, i32* ids, u32* next) {
  const u32 cells = grid.cells(), grain = ceil_div(count, slices);
  context.parallel_for(slices, [=](u64 slice, u32) {
    const u32 begin = slice * grain, end = smaller(begin + grain, count);
    u32* const counts = next + slice * cells;
    find_cells(ids + begin, x + begin, y + begin, end - begin, grid);
    __builtin_memset(counts, 0, cells * sizeof(u32));
#pragma GCC unroll 4
    for (u64 point = begin; point < end; ++point) ++counts[ids[point]];
  });
  for (u32 cell = 0, start = 0; cell < cells; ++cell) {
    offsets[cell] = start;
    for (u32 slice = 0; slice < slices; ++slice) start += std::exchange(next[slice * cells + cell], start);
  }
  offsets[cells] = count;
  context.parallel_for(slices, [=](u64 slice, u32) {
    const u32 begin = slice * grain, end = smaller(begin + grain, count);
    u32* const slots = next + slice * cells;
#pragma GCC unroll 4
    for (u64 point = begin; point < end; ++point) sorted_indices[slots[ids[point]]++] = point;
  });
}

inline void grid_build(const cpu::Context& context, i32* sorted_indices, i32* offsets, const float* x, const float* y,
                       u32 count, float origin_x, float origin_y, float inv_cell_size, u32 dims_x, u32 dims_y,
                       const CellSort& workspace) {
  constexpr u32 kPointsPerSlice = 1 << 15;
  constexpr u32 kMostInCache = 1 << 20;  // Past this, placing points at random loses to the sort.
  u32 *const ids = workspace.ids, *const sorted_ids = workspace.sorted_ids;
  const Grid grid{origin_x, origin_y, inv_cell_size, dims_x, dims_y};
  const u32 slices = smaller(count / larger(kPointsPerSlice, grid.cells()), context.threads());
  const bool is_in_cache = count <= kMostInCache && grid.cells() <= 2 * kMostInCache;
  if (is_in_cache && slices > 1) {
    return count_and_place(context, sorted_indices, offsets, x, y, count, grid, slices, reinterpret_cast<i32*>(ids),
                           sorted_ids);
  }
  grid_cells(context, reinterpret_cast<i32*>(ids), x, y, count, origin_x, origin_y, inv_cell_size, dims_x, dims_y);
  if (is_in_cache) return rank_and_place(context, sorted_indices, offsets, ids, sorted_ids, count, grid.cells());
  workspace.run(context, sorted_indices, offsets, count, grid.cells());
}

}  // namespace accy::spatial
