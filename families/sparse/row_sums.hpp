// Sums rows of products, a vector of rows at a time.
#pragma once

#include "products.hpp"

namespace accy::sparse {

// A block's products. A vector may be read from any of them on.
template <typename A>
struct alignas(simd::kCacheLine) Products {
  A items[kBlock + 2 * simd::kLanes<A>];
};

// A vector whose lanes add up to the products from `begin` up to `end`.
template <typename D, typename A>
ACCY_INLINE hn::Vec<D> spread_sum(D d, const A* products, i64 begin, i64 end) {
  constexpr i64 kLanes = hn::MaxLanes(D{});
  const auto first = [&](i64 count) {
    return hn::IfThenElseZero(hn::FirstN(d, count), hn::LoadU(d, products + begin));
  };
  if (HWY_LIKELY(static_cast<u64>(end - begin) <= kLanes)) return first(end - begin);
  auto sum = hn::LoadU(d, products + begin);
  for (begin += kLanes; end - begin > kLanes; begin += kLanes) sum = hn::Add(sum, hn::LoadU(d, products + begin));
  return hn::Add(sum, first(end - begin));
}

// Gives each of `Rows` rows an equal run of lanes. With a row per lane, that takes three operations a row, where
// reducing each row's vector on its own takes up to eight.
template <u32 Rows, typename D, typename A>
ACCY_INLINE hn::Vec<D> fold_rows(D d, const A* products, const i32* bounds) {
  if constexpr (Rows == 1) {
    return spread_sum(d, products, bounds[0], bounds[1]);
  } else {
    const auto low = fold_rows<Rows / 2>(d, products, bounds);
    const auto high = fold_rows<Rows / 2>(d, products, bounds + Rows / 2);
    // Unqualified, because the one-lane target lacks them.
    return hn::Add(ConcatEven(d, high, low), ConcatOdd(d, high, low));
  }
}

template <u32 Lanes, typename A>
[[gnu::noinline]] void sum_rows_by(const A* products, const i32* bounds, u32 rows, A* __restrict sums) {
  constexpr hn::CappedTag<A, Lanes> d;
  for (size_t i = 0; i < rows; i += Lanes) hn::StoreU(fold_rows<Lanes>(d, products, bounds + i), d, sums + i);
}

// Row i runs from bounds[i] up to bounds[i + 1]. `bounds` and `sums` need room for a vector more.
template <typename A>
void sum_rows(const A* products, i32* bounds, u32 rows, A* sums) {
  constexpr u32 kLanes = simd::kLanes<A>;
  const i32 end = bounds[rows];
  for (size_t i = 0; i < kLanes; ++i) bounds[rows + i + 1] = end;
  // Narrower loads straddle fewer cache lines.
  if (end <= 6 * static_cast<i32>(rows)) return sum_rows_by<smaller(kLanes, 8u)>(products, bounds, rows, sums);
  sum_rows_by<kLanes>(products, bounds, rows, sums);
}

}  // namespace accy::sparse
