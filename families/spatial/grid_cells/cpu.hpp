#pragma once

#include <accy/cpu.hpp>

#include "../grid.hpp"

namespace accy::spatial {

// The compiler vectorizes these loops at every level, given -fno-trapping-math.
inline void find_cells(i32* __restrict cells, const float* x, const float* y, u64 count, Grid grid) {
  if (larger(grid.dims_x, grid.dims_y) <= kMostExactIndex) {
    for (u64 point = 0; point < count; ++point) cells[point] = grid.cell<true>(x[point], y[point]);
  } else {
    for (u64 point = 0; point < count; ++point) cells[point] = grid.cell(x[point], y[point]);
  }
}

inline void grid_cells(const cpu::Context& context, i32* cells, const float* x, const float* y, u32 count,
                       float origin_x, float origin_y, float inv_cell_size, u32 dims_x, u32 dims_y) {
  constexpr u64 kPointsPerTask = 1 << 16;
  context.parallel_ranges(count, kPointsPerTask, [&](u64 begin, u64 end, u32) {
    find_cells(cells + begin, x + begin, y + begin, end - begin, {origin_x, origin_y, inv_cell_size, dims_x, dims_y});
  });
}

}  // namespace accy::spatial
