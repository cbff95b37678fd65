// Rows stored slot by slot with padding, as in ELL and in each slice of SELL. A lane takes a row.
#pragma once

#include "products.hpp"

namespace accy::sparse {

template <typename A>
ACCY_INLINE void clear(A* sums, size_t count) {
  constexpr simd::Tag<A> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d), keep_as_loop()) hn::StoreU(hn::Zero(d), d, sums + i);
  for (; i < count; ++i, keep_as_loop()) sums[i] = 0;
}

// Indices as floats, whose comparisons give masks that fit `d`.
template <typename D, typename Indices>
ACCY_INLINE hn::Vec<D> converted(D d, Indices indices) {
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    return hn::PromoteTo(d, indices);
  } else {
    return hn::ConvertTo(d, indices);
  }
}

// One vector's products, for columns that are in range or padding. Padding gives zero.
template <typename D, typename T>
ACCY_INLINE hn::Vec<D> padded_products(D d, Entries<T> entries, size_t first) {
  constexpr hn::Rebind<i32, D> indices;
  const auto columns = hn::LoadU(indices, entries.cols + first);
  const auto safe = hn::Max(columns, hn::Zero(indices));
  const auto values = load_wide(d, entries.values + first);
  if (hn::AllTrue(indices, hn::Eq(safe, columns))) return hn::Mul(values, gather(d, entries.x, entries.cols + first));
  i32 safe_columns[hn::MaxLanes(D{})];
  hn::StoreU(safe, indices, safe_columns);
  asm("" : "+m"(safe_columns));  // reloading them is faster than the extractions that the compiler would choose
  const auto products = hn::Mul(values, gather(d, entries.x, safe_columns));
  return hn::IfThenZeroElse(hn::Lt(converted(d, columns), hn::Zero(d)), products);
}

// Adds the products of a vector of adjacent entries from `first` on.
template <typename D, typename T>
ACCY_INLINE hn::Vec<D> add_products(D d, hn::Vec<D> sums, Entries<T> entries, size_t first, u64 prefetch_distance) {
  constexpr u32 kLanes = hn::MaxLanes(D{});
  constexpr hn::Rebind<i32, D> indices;
  const i32* const cols = entries.cols + first;
  const T* const values = entries.values + first;
  prefetch(cols, prefetch_distance);
  const auto columns = hn::LoadU(indices, cols);
  const auto adjacent = hn::Add(hn::Set(indices, *cols), hn::Iota(indices, 0));
  if (hn::AllTrue(indices, hn::Eq(columns, adjacent)) && are_inside(*cols, kLanes, entries.x_extent)) {
    // As in a band or a stencil.
    prefetch(values, prefetch_distance);
    return hn::MulAdd(load_wide(d, values), load_wide(d, entries.x + *cols), sums);
  }
  u32 stored = bits_of(indices, hn::Gt(columns, hn::Set(indices, kPadding)));
  const auto last_column = hn::Set(indices, static_cast<i32>(entries.x_extent) - 1);
  if (hwy::PopCount(stored) > kLanes / 4 && hn::AllFalse(indices, hn::Gt(columns, last_column))) {
    prefetch(values, prefetch_distance);
    return hn::Add(padded_products(d, entries, first), sums);
  }
  auto products = hn::Zero(d);
  for (; stored != 0; stored &= stored - 1) {
    const u32 lane = __builtin_ctz(stored);
    const auto product = hn::Set(d, entries.term(cols[lane], values[lane]));
    products = hn::IfThenElse(hn::Eq(hn::Iota(d, 0), hn::Set(d, lane)), product, products);
  }
  return hn::Add(products, sums);
}

// Adds to `sums` the products of `count` adjacent entries from `first` on: one slot of `count` rows.
template <typename T, u32 Lanes = simd::kLanes<Accumulator<T>>>
ACCY_INLINE void add_slot(Entries<T> entries, size_t first, size_t count, u64 prefetch_distance, Accumulator<T>* sums) {
  if constexpr (Lanes < 4) {
    for (size_t i = 0; i < count; ++i) {
      if (!is_padding(entries.cols[first + i])) sums[i] += entries.term_at(first + i);
    }
  } else {
    constexpr hn::CappedTag<Accumulator<T>, Lanes> d;
    size_t i = 0;
    for (; i + Lanes <= count; i += Lanes) {
      hn::StoreU(add_products(d, hn::LoadU(d, sums + i), entries, first + i, prefetch_distance), d, sums + i);
    }
    if (i < count) add_slot<T, Lanes / 2>(entries, first + i, count - i, prefetch_distance, sums + i);
  }
}

}  // namespace accy::sparse
