// Multiplies a block of entries by x, with no regard to rows. No branch depends on the data, so many reads of x are in
// flight at once.
#pragma once

#include <algorithm>
#include <utility>

#include "widen.hpp"

namespace accy::sparse {

// Entries per block. A block's buffers stay in the first-level cache.
inline constexpr u32 kBlock = 1024;

using simd::bits_of;
using simd::prefetch;

// Whether `count` adjacent columns from `first` on are all in range.
template <typename I>
ACCY_INLINE bool are_inside(I first, u32 count, u32 x_extent) {
  return u64{to_u32(first)} + count <= x_extent;
}

// A vector of indices in 32-bit lanes, as to_u32 gives them.
template <typename D, typename I>
ACCY_INLINE hn::Vec<D> load_indices(D d, const I* indices) {
  const auto* const words = reinterpret_cast<const hn::TFromD<D>*>(indices);
  if constexpr (same_type<I, i32>) {
    return hn::LoadU(d, words);
  } else if constexpr (hn::MaxLanes(D{}) == 1) {
    return hn::Set(d, to_u32(*indices));
  } else {
    const auto first = hn::LoadU(d, words);
    const auto second = hn::LoadU(d, words + hn::Lanes(d));
    // Unqualified, because the one-lane target lacks them.
    const auto is_wide = hn::Ne(ConcatOdd(d, second, first), hn::Zero(d));
    return hn::IfThenElse(is_wide, hn::Set(d, ~0u), ConcatEven(d, second, first));
  }
}

// The same for fewer than a vector holds, with zeros after them.
template <typename D, typename I>
ACCY_INLINE hn::Vec<D> load_first_indices(D d, const I* indices, size_t count) {
  if constexpr (same_type<I, i32>) {
    return simd::load_first(d, indices, count);
  } else {
    hn::TFromD<D> lanes[hn::MaxLanes(D{})] = {};
    for (size_t i = 0; i < count; ++i) lanes[i] = to_u32(indices[i]);
    return hn::LoadU(d, lanes);
  }
}

template <typename Bits, typename I, size_t... Lane>
ACCY_INLINE void gather_bits(const Bits* x, const I* columns, Bits* gathered, std::index_sequence<Lane...>) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  const auto column = [columns](size_t i) -> u64 {
    // Loads set the pace, so one fetches several columns.
    constexpr size_t kTogether = smaller(sizeof(u64) / sizeof(I), sizeof...(Lane));
    u64 word = 0;
    __builtin_memcpy(&word, columns + i / kTogether * kTogether, kTogether * sizeof(I));
    return static_cast<std::make_unsigned_t<I>>(word >> (i % kTogether * 8 * sizeof(I)));
  };
  typedef Bits Lanes __attribute__((vector_size(sizeof(Bits) * sizeof...(Lane))));
  const Lanes lanes = {x[column(Lane)]...};
  __builtin_memcpy(gathered, &lanes, sizeof lanes);
}

// Inserts lane by lane, which is up to twice as fast as a gather instruction and also serves 16-bit types.
template <typename D, typename T, typename I>
ACCY_INLINE hn::Vec<D> gather(D d, const T* x, const I* columns) {
  constexpr size_t kLanes = hn::MaxLanes(D{});
  T gathered[kLanes];
  if constexpr (kLanes == 1) {
    gathered[0] = x[columns[0]];
  } else if constexpr (sizeof(T) == 2) {
    gather_bits(&x->bits, columns, &gathered->bits, std::make_index_sequence<kLanes>{});
  } else {
    gather_bits(x, columns, gathered, std::make_index_sequence<kLanes>{});
  }
  return load_wide(d, gathered);
}

// Whether `Count` columns are all in range. An i64 counts as two words, of which the high one must be zero.
template <u32 Count, typename I>
ACCY_INLINE bool are_in_range(const I* cols, u32 x_extent) {
  constexpr u32 kWords = Count * sizeof(I) / sizeof(u32);
  constexpr hn::CappedTag<u32, smaller(simd::kLanes<u32>, kWords)> d;
  if constexpr (hn::MaxLanes(d) == 1) {
    return std::all_of(cols, cols + Count, [=](I column) { return in_range(column, x_extent); });
  } else {
    const auto* const words = reinterpret_cast<const u32*>(cols);
    auto largest = hn::LoadU(d, words);
    for (size_t i = hn::MaxLanes(d); i < kWords; i += hn::MaxLanes(d))
      largest = hn::Max(largest, hn::LoadU(d, words + i));
    const auto bounds = hn::OddEven(hn::Set(d, same_type<I, i64> ? 1 : x_extent), hn::Set(d, x_extent));
    return hn::AllTrue(d, hn::Lt(largest, bounds));
  }
}

// Its range starts at 0, so unlike COO's check of rows it need not narrow i64 indices first.
template <typename I>
bool are_all_in_range(const I* cols, u32 count, u32 x_extent) {
  constexpr u32 kStep = 64;
  if (count < kStep) return std::all_of(cols, cols + count, [=](I column) { return in_range(column, x_extent); });
  for (size_t k = 0; k + kStep < count; k += kStep) {
    if (!are_in_range<kStep>(cols + k, x_extent)) return false;
  }
  return are_in_range<kStep>(cols + count - kStep, x_extent);
}

// Returns whether every column was in range. If not, some products are missing.
template <typename T, typename I>
bool multiply_in_range(Entries<T, I> entries, u32 count, Accumulator<T>* __restrict products) {
  constexpr hn::CappedTag<Accumulator<T>, smaller(simd::kLanes<Accumulator<T>>, 8u)> d;  // wider is no faster
  constexpr u32 kStep = 16;
  constexpr u32 kAhead = 512;
  const I* const cols = entries.cols;
  const T* const values = entries.values;
  const auto multiply_step = [&](size_t k) {
    if (!are_in_range<kStep>(cols + k, entries.x_extent)) [[unlikely]] {
      return false;
    }
    for (const size_t end = k + kStep; k < end; k += hn::MaxLanes(d)) {
      hn::StoreU(hn::Mul(load_wide(d, values + k), gather(d, entries.x, cols + k)), d, products + k);
    }
    return true;
  };
  if (count < kStep) {
    for (size_t k = 0; k < count; ++k) {
      if (!in_range(cols[k], entries.x_extent)) return false;
      products[k] = widen(values[k]) * widen(entries.x[cols[k]]);
    }
    return true;
  }
  for (size_t k = 0; k + kStep < count; k += kStep) {
    for (u32 i = 0; i < kStep; i += simd::kCacheLine / sizeof(I)) prefetch(cols + k + i, kAhead);
    for (u32 i = 0; i < kStep; i += simd::kCacheLine / sizeof(T)) prefetch(values + k + i, kAhead);
    if (!multiply_step(k)) return false;
  }
  return multiply_step(count - kStep);
}

}  // namespace accy::sparse
