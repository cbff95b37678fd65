// Sums the rows of a block of entries, a few rows at a time. Loads set the pace, and wide ones straddle cache lines, so
// the vectors are narrow on every processor.
#pragma once

#include "products.hpp"

namespace accy::sparse {

// Row i has the entries from bounds[i] up to bounds[i + 1], of at most kBlock. The sums are written in groups, so both
// arrays need room for kGroupRows more.
inline constexpr u32 kGroupRows = 4;

template <typename A>
struct BlockRows {
  u32 entries() const { return bounds[count]; }

  i32* bounds;
  u32 count;
  A* sums;
};

template <typename A, u32 Lanes>
using NarrowTag = hn::CappedTag<A, smaller(Lanes, smaller<u32>(simd::kLanes<A>, 32 / sizeof(A)))>;

// Zeros the lanes from `count` on, which lies in [-8, 8]. Reading a mask is faster than making one.
template <typename D>
ACCY_INLINE hn::Vec<D> first_lanes(D d, hn::Vec<D> vector, i64 count) {
  using Word = hwy::MakeSigned<hn::TFromD<D>>;
  alignas(simd::kCacheLine) static constexpr Word kMasks[24] = {-1, -1, -1, -1, -1, -1, -1, -1};
  return hn::And(vector, hn::BitCast(d, hn::LoadU(hn::RebindToSigned<D>{}, kMasks + 8 - count)));
}

// A vector whose lanes add up to the terms from `begin` up to `end`. terms_at(k) gives a vector of terms, and is asked
// for up to `Width` past the end, so that a row of at most so many takes no branch.
template <u32 Width, typename D, typename Terms>
ACCY_INLINE hn::Vec<D> spread_sum(D d, i64 begin, i64 end, Terms terms_at) {
  constexpr i64 kLanes = hn::MaxLanes(D{});
  auto sum = hn::Zero(d);
  for (; end - begin > Width; begin += Width) {
    auto terms = terms_at(begin);
    for (i64 i = kLanes; i < Width; i += kLanes) terms = hn::Add(terms, terms_at(begin + i));
    sum = hn::Add(sum, terms);
  }
  for (i64 i = 0; i < Width; i += kLanes) sum = hn::Add(sum, first_lanes(d, terms_at(begin + i), end - begin - i));
  return sum;
}

// Gives each of `Rows` rows an equal run of lanes. With a row per lane, that takes three operations a row.
template <u32 Rows, u32 Width, typename D, typename Terms>
ACCY_INLINE hn::Vec<D> fold_rows(D d, const i32* bounds, Terms terms_at) {
  // The functions that are unqualified here are missing from the one-lane target.
  if constexpr (Rows > 1) {
    const auto low = fold_rows<Rows / 2, Width>(d, bounds, terms_at);
    const auto high = fold_rows<Rows / 2, Width>(d, bounds + Rows / 2, terms_at);
    return hn::Add(ConcatEven(d, high, low), ConcatOdd(d, high, low));
  } else {
    const auto sum = spread_sum<Width>(hn::DFromV<decltype(terms_at(0))>{}, bounds[0], bounds[1], terms_at);
    if constexpr (same_type<decltype(sum), const hn::Vec<D>>) {
      return sum;
    } else {
      return hn::Add(LowerHalf(d, sum), UpperHalf(d, sum));
    }
  }
}

template <u32 Width, typename A, typename Terms>
[[gnu::noinline]] void sum_terms(const BlockRows<A> rows, Terms terms_at) {
  constexpr NarrowTag<A, 16 / sizeof(A)> d;  // Moving lanes is slower beyond 16 bytes.
  constexpr u32 kRows = hn::MaxLanes(d);
  for (size_t i = 1; i < kRows; ++i) rows.bounds[rows.count + i] = rows.entries();
  for (size_t i = 0; i < rows.count; i += kRows)
    hn::StoreU(fold_rows<kRows, Width>(d, rows.bounds + i, terms_at), d, rows.sums + i);
}

// For short rows. Their products are made first, in whole vectors.
template <u32 Width, typename T, typename I, typename A>
bool multiply_then_sum(Entries<T, I> block, BlockRows<A> rows) {
  alignas(simd::kCacheLine) A products[kBlock + Width];
  if (!multiply_in_range(block, rows.entries(), products)) return false;
  sum_terms<Width>(rows, [&products](i64 k) { return hn::LoadU(NarrowTag<A, Width>{}, products + k); });
  return true;
}

// For longer rows. It reads kOverrun entries past the block.
inline constexpr u32 kOverrun = 4;

template <typename T, typename I, typename A>
bool multiply_and_sum(Entries<T, I> block, BlockRows<A> rows) {
  if (!are_all_in_range(block.cols, rows.entries() + kOverrun, block.x_extent)) return false;
  sum_terms<kOverrun>(rows, [block](i64 k) {
    constexpr NarrowTag<A, kOverrun> d;
    return hn::Mul(load_wide(d, block.values + k), gather(d, block.x, block.cols + k));
  });
  return true;
}

// `stored` entries may be read from the block's first on. It is false, with no sums, if it meets a column out of range.
template <typename T, typename I, typename A>
bool sum_rows_in_range(Entries<T, I> block, u32 stored, BlockRows<A> rows) {
  if (rows.entries() <= 3 * rows.count) return multiply_then_sum<4>(block, rows);
  if (rows.entries() <= 6 * rows.count || rows.entries() + kOverrun > stored) return multiply_then_sum<8>(block, rows);
  return multiply_and_sum(block, rows);
}

}  // namespace accy::sparse
