// The uniform grid's rules, for the GPU and the CPU.
#pragma once

#include <accy/exact.hpp>

#include "distance.hpp"

namespace accy::spatial {

// Up to here every index is an f32.
inline constexpr u32 kMostExactIndex = 1 << 24;

// Truncates and clamps to [0, last], for last < 2^31. NaN gives 0. `Exact` promises that last <= kMostExactIndex, which
// halves the CPU's work: positive floats order as their bits do.
template <bool Exact = false>
ACCY_INLINE u32 clamp_index(float value, u32 last) {
  const float positive = value > 0 ? value : 0;
  if (Exact)
    return static_cast<i32>(bits_as<float>(smaller(bits_as<i32>(positive), bits_as<i32>(static_cast<float>(last)))));
  return positive < 0x1p31f ? smaller(static_cast<i32>(positive), static_cast<i32>(last)) : last;
}

ACCY_INLINE u32 clamp_index(i32 value, u32 last) { return clamped(value, 0, static_cast<i32>(last)); }

struct Run {
  u32 begin;
  u32 end;
};

// Where a point's neighbours can be: `rows` stretches of `width` cells, each one row of the grid after the last.
struct Neighborhood {
  u32 first_cell;
  u32 width;
  u32 rows;
};

struct Grid {
  float origin_x;
  float origin_y;
  float inv_cell_size;
  u32 dims_x;
  u32 dims_y;

  ACCY_INLINE u32 cells() const { return dims_x * dims_y; }

  template <bool Exact = false>
  ACCY_INLINE u32 cell(float x, float y) const {
    return along<Exact>(y, origin_y, dims_y) * dims_x + along<Exact>(x, origin_x, dims_x);
  }

  template <bool Exact = false>
  ACCY_INLINE u32 along(float value, float origin, u32 dims) const {
    return clamp_index<Exact>(exact::mul(exact::sub(value, origin), inv_cell_size), dims - 1);
  }

  // The 3x3 cells around a point, and any others that hold a place within `reach` of it along both axes.
  ACCY_INLINE Neighborhood around(float x, float y, float reach) const {
    // Only extreme scales give more rows. They become one stretch, which bounds the time however tall the grid is.
    constexpr u32 kMostRows = 8;
    const Run columns = within_reach(x, reach, origin_x, dims_x);
    const Run rows = within_reach(y, reach, origin_y, dims_y);
    const u32 height = rows.end - rows.begin;
    const u32 joined_rows = height > kMostRows ? height - 1 : 0;
    return {rows.begin * dims_x + columns.begin, joined_rows * dims_x + columns.end - columns.begin,
            height - joined_rows};
  }

  // Rounding keeps order, so a coordinate between two others gets a cell between theirs, however coarse the floats.
  ACCY_INLINE Run within_reach(float value, float reach, float origin, u32 dims) const {
    constexpr float kLowest = -FloatFormat<float>::kLargest;
    const u32 own = along(value, origin, dims);
    const u32 first = along(value - reach, origin, dims);
    const u32 last = along(larger(value, kLowest) + reach, origin, dims);  // Infinities must not cancel.
    return {smaller(first, larger(own, 1u) - 1), larger(last + 1, smaller(own + 2, dims))};
  }
};

// Where the cells lie in a list of `count` slots. Cell c starts at offsets[c * stride], and the last ends at `count`.
// Whatever the offsets hold, a run has begin <= end <= count.
template <typename Offset>
struct CellSlots {
  Grid grid;
  const Offset* offsets;
  u32 stride;
  u32 count;

  ACCY_INLINE Run of_cells(u32 first_cell, u32 end_cell) const {
    const u32 end = end_cell == grid.cells() ? count : clamp_index(offsets[u64{end_cell} * stride], count);
    return {clamp_index(offsets[u64{first_cell} * stride], end), end};
  }

  ACCY_INLINE Run of_row(Neighborhood near, u32 row) const {
    const u32 first_cell = near.first_cell + row * grid.dims_x;
    return of_cells(first_cell, first_cell + near.width);
  }
};

}  // namespace accy::spatial
