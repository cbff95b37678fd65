// Sorts points by their cells' ids on the CPU, and finds where each cell starts.
#pragma once

#include <accy/cpu.hpp>

#include "../sort/radix_pairs.hpp"
#include "search.hpp"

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

struct CellSort {
  CellSort(cpu::Arena& arena, u32 count)
      : ids(arena.take<u32>(count)), sorted_ids(arena.take<u32>(count)), sorting(arena, count) {}

  // Reads `ids`, which are below `cells`. A cell's points come out in ascending order, and there are cells + 1 offsets.
  void run(const cpu::Context& context, i32* sorted_indices, i32* offsets, u32 count, u32 cells) const {
    constexpr u64 kCellsPerTask = 1 << 12;
    const u32 key_bits = larger(sort::bit_width(cells - 1), 1u);
    sort::radix_pairs(context, sorted_ids, sorted_indices, ids, nullptr, count, key_bits, sorting);
    context.parallel_ranges(cells + 1, kCellsPerTask,
                            [&](u64 begin, u64 end, u32) { find_offsets(offsets, begin, end, sorted_ids, count); });
  }

  u32* ids;
  u32* sorted_ids;
  sort::Workspace sorting;
};

}  // namespace accy::spatial
