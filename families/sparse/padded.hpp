// Rows stored slot by slot with padding, as in ELL and in each slice of SELL. A lane takes a row.
#pragma once

#include "products.hpp"

namespace accy::sparse {

// Adds to `sums` the products of `count` adjacent entries from `first` on: one slot of `count` rows.
template <typename T, u32 Lanes = simd::kLanes<Accumulator<T>>>
ACCY_INLINE void add_slot(Entries<T> entries, u64 first, size_t count, u64 prefetch_distance, Accumulator<T>* sums) {
  using A = Accumulator<T>;
  const i32* const cols = entries.cols + first;
  const T* const values = entries.values + first;
  if constexpr (Lanes < 4) {
    for (size_t i = 0; i < count; ++i) {
      if (!is_padding(cols[i])) sums[i] += widen(values[i]) * widen(entries.x[entries.clamp(cols[i])]);
    }
  } else {
    constexpr hn::CappedTag<A, Lanes> d;
    constexpr hn::Rebind<i32, decltype(d)> indices;
    const auto last_column = hn::Set(indices, entries.x_extent - 1);
    size_t i = 0;
    for (; i + Lanes <= count; i += Lanes) {
      prefetch(cols + i, prefetch_distance);
      const auto columns = hn::LoadU(indices, cols + i);
      if (hn::AllTrue(indices, hn::Lt(columns, hn::Zero(indices)))) continue;
      prefetch(values + i, prefetch_distance);
      auto factors = load_wide(d, values + i);
      hn::Vec<decltype(d)> x;
      // In a banded matrix, adjacent rows have adjacent columns.
      const auto adjacent = hn::Add(hn::Set(indices, cols[i]), hn::Iota(indices, 0));
      if (u64{static_cast<u32>(cols[i])} + Lanes <= entries.x_extent &&
          hn::AllTrue(indices, hn::Eq(columns, adjacent))) {
        x = load_wide(d, entries.x + cols[i]);
      } else {
        const auto counts = hn::Ge(converted(d, columns), hn::Zero(d));
        factors = hn::IfThenElseZero(counts, factors);
        x = hn::IfThenElseZero(counts, gather(d, entries.x, hn::Min(hn::Max(columns, hn::Zero(indices)), last_column)));
      }
      hn::StoreU(hn::MulAdd(factors, x, hn::LoadU(d, sums + i)), d, sums + i);
    }
    if (i < count) add_slot<T, Lanes / 2>(entries, first + i, count - i, prefetch_distance, sums + i);
  }
}

}  // namespace accy::sparse
