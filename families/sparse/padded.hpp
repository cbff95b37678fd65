// Rows stored slot by slot with padding, as in ELL and in each slice of SELL. A lane takes a row.
#pragma once

#include <bit>

#include "products.hpp"

namespace accy::sparse {

template <typename A>
ACCY_INLINE void clear(A* sums, size_t count) {
  constexpr simd::Tag<A> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d), keep_as_loop()) hn::StoreU(hn::Zero(d), d, sums + i);
  for (; i < count; ++i, keep_as_loop()) sums[i] = 0;
}

// `Rows` adjacent entries of one slot. They are added in the cheapest of four ways. One choice serves several vectors,
// since the processor cannot foresee it.
template <typename T, u32 Rows>
class SlotPart {
  using A = Accumulator<T>;
  using D = hn::CappedTag<A, smaller(Rows, simd::kLanes<A>)>;
  using Indices = hn::CappedTag<i32, smaller(Rows, simd::kLanes<i32>)>;
  static constexpr u32 kLanes = hn::MaxLanes(D{}), kIndexLanes = hn::MaxLanes(Indices{});

 public:
  ACCY_INLINE explicit SlotPart(Entries<T> entries) : entries_(entries) {}

  ACCY_INLINE void add_to(A* sums, u64 prefetch_distance) const {
    constexpr Indices d;
    prefetch_all(entries_.cols, prefetch_distance);
    if (is_diagonal()) {
      prefetch_all(entries_.values, prefetch_distance);
      return add_vectors(
          sums, [&](size_t i) { return hn::Mul(values(i), load_wide(D{}, entries_.x + entries_.cols[0] + i)); });
    }
    u32 stored = ~0u >> (32 - Rows);
    auto largest = columns(0);
    for (size_t i = 0; i < Rows; i += kIndexLanes) {
      stored ^= bits_of(d, hn::Lt(columns(i), hn::Zero(d))) << i;
      largest = hn::Max(largest, columns(i));
    }
    if (stored == 0) return;
    prefetch_all(entries_.values, prefetch_distance);
    if (!hn::AllTrue(d, hn::Lt(largest, hn::Set(d, entries_.x_extent)))) [[unlikely]] {
      add_each(sums, stored, [&](size_t i) { return entries_.term_at(i); });
    } else if (std::popcount(stored) <= Rows * 3 / 8) {
      add_each(sums, stored, [&](size_t i) { return widen(entries_.values[i]) * widen(entries_.x[entries_.cols[i]]); });
    } else if (std::popcount(stored) == Rows) {
      add_vectors(sums, [&](size_t i) { return hn::Mul(values(i), gather(D{}, entries_.x, entries_.cols + i)); });
    } else {
      add_gathered(sums);
    }
  }

 private:
  ACCY_INLINE auto columns(size_t i) const { return hn::LoadU(Indices{}, entries_.cols + i); }
  ACCY_INLINE auto values(size_t i) const { return load_wide(D{}, entries_.values + i); }

  template <typename Element>
  ACCY_INLINE static void prefetch_all(const Element* first, u64 distance) {
    for (size_t i = 0; i < Rows; i += simd::kCacheLine / sizeof(Element)) prefetch(first + i, distance);
  }

  // As in a band or a stencil.
  ACCY_INLINE bool is_diagonal() const {
    constexpr Indices d;
    const u32 first = entries_.cols[0];
    if (entries_.cols[Rows - 1] - first != Rows - 1 || !are_inside(entries_.cols[0], Rows, entries_.x_extent))
      return false;
    auto differences = hn::Zero(d);
    for (size_t i = 0; i < Rows; i += kIndexLanes)
      differences = hn::Or(differences, hn::Xor(hn::Sub(columns(i), hn::Set(d, first)), hn::Iota(d, i)));
    return hn::AllTrue(d, hn::Eq(differences, hn::Zero(d)));
  }

  template <typename Products>
  ACCY_INLINE static void add_vectors(A* sums, Products products_at) {
    constexpr D d;
    for (size_t i = 0; i < Rows; i += kLanes) hn::StoreU(hn::Add(hn::LoadU(d, sums + i), products_at(i)), d, sums + i);
  }

  template <typename Product>
  ACCY_INLINE static void add_each(A* sums, u32 rows, Product product_at) {
    for (; rows != 0; rows &= rows - 1) sums[std::countr_zero(rows)] += product_at(std::countr_zero(rows));
  }

  // Padding reads x[0], and its product is dropped.
  ACCY_INLINE void add_gathered(A* sums) const {
    constexpr D d;
    alignas(simd::kCacheLine) i32 safe[Rows];
    for (size_t i = 0; i < Rows; i += kIndexLanes)
      hn::Store(hn::Max(columns(i), hn::Zero(Indices{})), Indices{}, safe + i);
    asm("" : "+m"(safe));  // reloading them is faster than the extractions that the compiler would choose
    add_vectors(sums, [&](size_t i) {
      const auto own = simd::widened(hn::RebindToSigned<D>{}, hn::LoadU(hn::Rebind<i32, D>{}, entries_.cols + i));
      return hn::AndNot(hn::BitCast(d, hn::BroadcastSignBit(own)), hn::Mul(values(i), gather(d, entries_.x, safe + i)));
    });
  }

  Entries<T> entries_;
};

// Adds to `sums` the products of `count` adjacent entries from `first` on: one slot of `count` rows.
template <typename T, u32 Rows = (simd::kLanes<Accumulator<T>> < 4 ? 1 : 32)>
ACCY_INLINE void add_slot(Entries<T> entries, size_t first, size_t count, u64 prefetch_distance, Accumulator<T>* sums) {
  if constexpr (Rows < 4) {
    for (size_t i = 0; i < count; ++i) {
      if (!is_padding(entries.cols[first + i])) sums[i] += entries.term_at(first + i);
    }
  } else {
    size_t i = 0;
    for (; i + Rows <= count; i += Rows) SlotPart<T, Rows>(entries.from(first + i)).add_to(sums + i, prefetch_distance);
    if (i < count) add_slot<T, Rows / 2>(entries, first + i, count - i, prefetch_distance, sums + i);
  }
}

}  // namespace accy::sparse
