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
template <typename A>
ACCY_INLINE simd::Vec<A> spread_sum(const A* products, i32 begin, i32 end) {
  constexpr simd::Tag<A> d;
  constexpr i32 kLanes = simd::kLanes<A>;
  i32 left = larger(end - begin, 0);
  products += begin;
  auto sum = hn::IfThenElseZero(hn::FirstN(d, smaller(left, kLanes)), hn::LoadU(d, products));
  while (left > kLanes) {
    left -= kLanes;
    products += kLanes;
    sum = hn::Add(sum, hn::IfThenElseZero(hn::FirstN(d, smaller(left, kLanes)), hn::LoadU(d, products)));
  }
  return sum;
}

// Gives each of `Rows` rows an equal run of lanes. With a row per lane, that takes three operations a row, where
// reducing each row's vector on its own takes up to eight.
template <u32 Rows, typename A>
ACCY_INLINE simd::Vec<A> sum_rows(const A* products, const i32* bounds) {
  constexpr simd::Tag<A> d;
  if constexpr (Rows == 1) {
    return spread_sum(products, bounds[0], bounds[1]);
  } else {
    const auto low = sum_rows<Rows / 2>(products, bounds);
    const auto high = sum_rows<Rows / 2>(products, bounds + Rows / 2);
    // Unqualified, because the one-lane target lacks them.
    return hn::Add(ConcatEven(d, high, low), ConcatOdd(d, high, low));
  }
}

}  // namespace accy::sparse
