// Multiplies and sums the rows of a block, which has at most kBlock entries.
#pragma once

#include "../reduce/segments.hpp"
#include "products.hpp"

namespace accy::sparse {

using reduce::kSpareSegments;
using reduce::Segments;

// For short rows. Their products are made first, in whole vectors.
template <u32 Width, typename T, typename I, typename A>
bool multiply_then_sum(Entries<T, I> block, Segments<A> rows) {
  alignas(simd::kCacheLine) A products[kBlock + Width];
  if (!multiply_in_range(block, rows.terms(), products)) return false;
  reduce::sum_segments<Width>(rows,
                              [&products](i64 k) { return hn::LoadU(reduce::NarrowTag<A, Width>{}, products + k); });
  return true;
}

// For longer rows. It reads kOverrun entries past the block.
inline constexpr u32 kOverrun = 4;

template <typename T, typename I, typename A>
bool multiply_and_sum(Entries<T, I> block, Segments<A> rows) {
  if (!are_all_in_range(block.cols, rows.terms() + kOverrun, block.x_extent)) return false;
  reduce::sum_segments<kOverrun>(rows, [block](i64 k) {
    constexpr reduce::NarrowTag<A, kOverrun> d;
    return hn::Mul(load_wide(d, block.values + k), gather(d, block.x, block.cols + k));
  });
  return true;
}

// `stored` entries may be read from the block's first on. It is false, with no sums, if it meets a column out of range.
template <typename T, typename I, typename A>
bool sum_rows_in_range(Entries<T, I> block, u32 stored, Segments<A> rows) {
  if (rows.terms() <= 3 * rows.count) return multiply_then_sum<4>(block, rows);
  if (rows.terms() <= 6 * rows.count || rows.terms() + kOverrun > stored) return multiply_then_sum<8>(block, rows);
  return multiply_and_sum(block, rows);
}

}  // namespace accy::sparse
