// Multiplies and sums the rows of a block, which has at most kBlock entries.
#pragma once

#include "../reduce/segments.hpp"
#include "products.hpp"

namespace accy::sparse {

using reduce::kSpareSegments;
using reduce::Segments;

// For short rows, whose products are made first, in whole vectors. Returns whether every column was in range.
template <u32 Width, typename T, typename I, typename A>
bool multiply_then_sum(Entries<T, I> block, Segments<A> rows) {
  alignas(simd::kCacheLine) A products[kBlock + Width];
  const bool is_in_range = multiply_in_range(block, rows.terms(), products);
  for (u32 k = 0; !is_in_range && k < rows.terms(); ++k) products[k] = block.term_at(k);
  reduce::sum_segments<Width>(rows,
                              [&products](i64 k) { return hn::LoadU(reduce::NarrowTag<A, Width>{}, products + k); });
  return is_in_range;
}

// `stored` entries may be read from the block's first on. Returns whether the rows' columns were all in range. The
// order of the additions follows from the rows' lengths alone, so a stray column changes no other row's bits.
template <typename T, typename I, typename A>
bool sum_rows(Entries<T, I> block, u32 stored, Segments<A> rows) {
  if (rows.terms() <= 3 * rows.count) return multiply_then_sum<4>(block, rows);
  if (rows.terms() <= 6 * rows.count) return multiply_then_sum<8>(block, rows);

  // Longer rows are multiplied as they are summed, which reads a vector past the last.
  constexpr u32 kWidth = 4;
  const u32 read = rows.terms() + kWidth;
  if (read > stored || !are_all_in_range(block.cols, read, block.x_extent))
    return multiply_then_sum<kWidth>(block, rows);
  reduce::sum_segments<kWidth>(rows, [block](i64 k) {
    constexpr reduce::NarrowTag<A, kWidth> d;
    return hn::Mul(load_wide(d, block.values + k), gather(d, block.x, block.cols + k));
  });
  return true;
}

}  // namespace accy::sparse
