// The uniform grid's rules, for the GPU and the CPU.
#pragma once

#include <accy/exact.hpp>

namespace accy::spatial {

// Truncates and clamps to [0, last], for last < 2^31. NaN gives 0.
ACCY_INLINE u32 clamp_index(float value, u32 last) {
  const float positive = value > 0 ? value : 0;
  return positive < 0x1p31f ? smaller(static_cast<i32>(positive), static_cast<i32>(last)) : last;
}

ACCY_INLINE u32 clamp_index(i32 value, u32 last) { return clamped(value, 0, static_cast<i32>(last)); }

struct Grid {
  float origin_x;
  float origin_y;
  float inv_cell_size;
  u32 dims_x;
  u32 dims_y;

  ACCY_INLINE u32 cells() const { return dims_x * dims_y; }
  ACCY_INLINE u32 column(float x) const { return along(x, origin_x, dims_x); }
  ACCY_INLINE u32 row(float y) const { return along(y, origin_y, dims_y); }
  ACCY_INLINE u32 cell(float x, float y) const { return row(y) * dims_x + column(x); }

  ACCY_INLINE u32 along(float value, float origin, u32 dims) const {
    return clamp_index(exact::mul(exact::sub(value, origin), inv_cell_size), dims - 1);
  }
};

struct Run {
  u32 begin;
  u32 end;
};

// Where the cells lie in a list of `count` slots. Cell c starts at offsets[c * stride], and the last ends at `count`.
// Whatever the offsets hold, a run has begin <= end <= count.
template <typename Offset>
struct CellSlots {
  static constexpr u32 kNearRows = 3;

  Grid grid;
  const Offset* offsets;
  u32 stride;
  u32 count;

  ACCY_INLINE Run of_cells(u32 first_cell, u32 end_cell) const {
    const u32 end = end_cell == grid.cells() ? count : clamp_index(offsets[u64{end_cell} * stride], count);
    return {clamp_index(offsets[u64{first_cell} * stride], end), end};
  }

  // One row of the 3x3 cells around a cell. Empty if it lies outside the grid.
  ACCY_INLINE Run around(u32 column, u32 row, u32 near_row) const {
    const u32 grid_row = row + near_row - 1;
    if (grid_row >= grid.dims_y) return {0, 0};
    const u32 row_start = grid_row * grid.dims_x;
    return of_cells(row_start + larger(column, 1u) - 1, row_start + smaller(column + 2, grid.dims_x));
  }
};

}  // namespace accy::spatial
