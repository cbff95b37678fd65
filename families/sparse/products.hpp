// Multiplies a block of entries by x, with no regard to rows. No branch depends on the data, so many reads of x are in
// flight at once.
#pragma once

#include "widen.hpp"

namespace accy::sparse {

// Entries per block. A block's buffers stay in the first-level cache.
inline constexpr u32 kBlock = 1024;
inline constexpr u32 kPrefetchEntries = 512;

// Takes any address. The hardware alone does not fetch far enough ahead for loops with this much work per line.
template <typename T>
ACCY_INLINE void prefetch(const T* address, u64 elements_ahead = 0) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<u64>(address) + elements_ahead * sizeof(T)));
}

inline bool all_within(const i32* indices, u32 count, Range range) {
  u32 largest = 0;
  for (size_t i = 0; i < count; ++i) largest = larger(largest, static_cast<u32>(indices[i]) - range.begin);
  return largest < range.size();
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

template <typename D, typename T>
ACCY_INLINE hn::Vec<D> gather(D d, const T* x, hn::Vec<hn::Rebind<i32, D>> columns) {
  if constexpr (same_type<T, float>) {
    return hn::GatherIndex(d, x, columns);
  } else if constexpr (same_type<T, double>) {
    return hn::GatherIndex(d, x, hn::PromoteTo(hn::RebindToSigned<D>{}, columns));
  } else {
    i32 lanes[hn::MaxLanes(D{})];
    T gathered[hn::MaxLanes(D{})];
    hn::StoreU(columns, hn::Rebind<i32, D>{}, lanes);
    for (size_t i = 0; i < hn::MaxLanes(d); ++i) gathered[i] = x[lanes[i]];
    return load_wide(d, gathered);
  }
}

// For `count` up to kBlock. Clamps the columns.
template <typename T>
void multiply_block(Entries<T> entries, u64 first, u32 count, Accumulator<T>* __restrict products) {
  constexpr simd::Tag<Accumulator<T>> d;
  constexpr u32 kLanes = simd::kLanes<Accumulator<T>>;
  constexpr u32 kStep = 16;
  const i32* const cols = entries.cols + first;
  const T* const values = entries.values + first;
  size_t k = 0;
  if (all_within(cols, count, {0, entries.x_extent})) {
    for (; k + kStep <= count; k += kStep) {
      prefetch(cols + k, 2 * kBlock);
      prefetch(values + k, kBlock);
      if (sizeof(T) == 8) prefetch(values + k + 8, kBlock);
      for (u32 lane = 0; lane < kStep; lane += kLanes) {
        T gathered[kLanes];
        for (u32 i = 0; i < kLanes; ++i) gathered[i] = entries.x[cols[k + lane + i]];
        hn::StoreU(hn::Mul(load_wide(d, values + k + lane), load_wide(d, gathered)), d, products + k + lane);
      }
    }
  }
  for (; k < count; ++k) products[k] = widen(values[k]) * widen(entries.x[entries.clamp(cols[k])]);
}

}  // namespace accy::sparse
