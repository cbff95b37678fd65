#include "../grid_cells/cpu.hpp"

#include <utility>

#include "../../sort/radix_pairs.hpp"
#include "../search.hpp"

namespace accy::spatial {

// Writes the starts of cells [first_cell, end_cell), with no branch on the ids. The work is bounded by the number of
// cells, however many points they hold.
inline void find_offsets(i32* __restrict offsets, u32 first_cell, u32 end_cell, const u32* sorted_ids, u32 count) {
  constexpr u32 kCrowded = 32;  // Points per cell above which searching beats reading every id.
  u32 bounds[2];
  lower_bounds(bounds, {first_cell, end_cell}, sorted_ids, 0, count);
  const auto [begin, end] = bounds;
  if ((end - begin) / kCrowded > end_cell - first_cell) {
    constexpr u32 kBatch = 8;
    for (u32 cell = first_cell; cell < end_cell; cell += kBatch) {
      u32 batch[kBatch];
      u32 starts[kBatch];
      for (u32 i = 0; i < kBatch; ++i) batch[i] = cell + i;
      lower_bounds(starts, batch, sorted_ids, begin, end);
      for (u32 i = 0; i < smaller(kBatch, end_cell - cell); ++i) offsets[cell + i] = starts[i];
    }
    return;
  }
  for (u64 cell = first_cell; cell < end_cell; ++cell) offsets[cell] = end;
  if (begin == end) return;
  for (u64 slot = end; slot-- > begin;) offsets[sorted_ids[slot]] = slot;
  // An empty cell starts where the next one does.
  i32 next = end;
  for (u64 cell = end_cell; cell-- > first_cell;) offsets[cell] = next = smaller(next, offsets[cell]);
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

struct GridBuildWorkspace {
  GridBuildWorkspace(cpu::Arena& arena, u32 count)
      : ids(arena.take<u32>(count)), sorted_ids(arena.take<u32>(count)), sorting(arena, count) {}

  u32* ids;
  u32* sorted_ids;
  sort::Workspace sorting;
};

inline void grid_build(const cpu::Context& context, i32* sorted_indices, i32* offsets, const float* x, const float* y,
                       u32 count, float origin_x, float origin_y, float inv_cell_size, u32 dims_x, u32 dims_y,
                       u32 key_bits, const GridBuildWorkspace& workspace) {
  constexpr u64 kCellsPerTask = 1 << 12;
  constexpr u32 kPointsPerSlice = 1 << 15;
  constexpr u32 kMostInCache = 1 << 20;  // Past this, placing points at random loses to the sort.
  u32 *const ids = workspace.ids, *const sorted_ids = workspace.sorted_ids;
  const Grid grid{origin_x, origin_y, inv_cell_size, dims_x, dims_y};
  if (grid.cells() <= count && count <= kMostInCache) {
    const u32 slices = clamped(count / larger(kPointsPerSlice, grid.cells()), 1u, context.threads());
    return count_and_place(context, sorted_indices, offsets, x, y, count, grid, slices, reinterpret_cast<i32*>(ids),
                           sorted_ids);
  }
  grid_cells(context, reinterpret_cast<i32*>(ids), x, y, count, origin_x, origin_y, inv_cell_size, dims_x, dims_y);
  sort::radix_pairs(context, sorted_ids, sorted_indices, ids, nullptr, count, key_bits, workspace.sorting);
  context.parallel_ranges(dims_x * dims_y + 1, kCellsPerTask,
                          [&](u64 begin, u64 end, u32) { find_offsets(offsets, begin, end, sorted_ids, count); });
}

}  // namespace accy::spatial
