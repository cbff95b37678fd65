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

// Calls visit(begin, end) with the slots of each row of the 3x3 cells around a point. Cell c starts at
// offsets[c * stride], and the last ends at `count`. Whatever the offsets hold, begin <= end <= count.
template <typename Offset, typename Visit>
ACCY_INLINE void for_each_run(const Grid& grid, const Offset* offsets, u32 stride, u32 count, float x, float y,
                              Visit visit) {
  const u32 column = grid.column(x);
  const u32 row = grid.row(y);
  const u32 first_column = larger(column, 1u) - 1;
  const u32 end_column = smaller(column + 2, grid.dims_x);
  const u32 end_row = smaller(row + 2, grid.dims_y);
  for (u32 near_row = larger(row, 1u) - 1; near_row < end_row; ++near_row) {
    const u32 first_cell = near_row * grid.dims_x + first_column;
    const u32 end_cell = near_row * grid.dims_x + end_column;
    const u32 end = end_cell == grid.cells() ? count : clamp_index(offsets[u64{end_cell} * stride], count);
    visit(clamp_index(offsets[u64{first_cell} * stride], end), end);
  }
}

}  // namespace accy::spatial
