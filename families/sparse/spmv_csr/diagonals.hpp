// A fast path for stencils and bands, where each row has the columns of the row above, plus one. A vector of such rows
// reads x in whole vectors, one per diagonal, and needs no gather.
#pragma once

#include "../products.hpp"

namespace accy::sparse {

// `Length` is odd, as that of a symmetric stencil is.
template <typename T, typename I, u32 Length>
class Diagonals {
  using A = Accumulator<T>;
  using D = simd::Tag<A>;
  using Indices = hn::Rebind<i32, D>;
  static constexpr u32 kRows = simd::kLanes<A>;
  static constexpr u32 kEntries = kRows * Length;

 public:
  // Sums vectors of rows for as long as they fit the pattern. Returns the first row that is left.
  static u32 sum_rows(Offsets<I> offsets, Entries<T, I> entries, u32 row, u32 last, T* y) {
    constexpr Indices indices;
    const auto ends = hn::Mul(hn::Iota(indices, 1), hn::Set(indices, Length));
    for (u32 first = offsets[row]; last - row >= kRows && offsets.stored - first >= kEntries; first += kEntries) {
      const I* const cols = entries.cols + first;
      const auto actual_ends = load_indices(indices, offsets.starts + row + 1);
      if (!hn::AllTrue(indices, hn::Eq(actual_ends, hn::Add(ends, hn::Set(indices, first))))) break;
      if (!are_diagonals(cols, entries.x_extent)) break;
      for (u32 i = 0; i < kEntries; i += simd::kCacheLine / sizeof(I)) prefetch(cols + i, kBlock);
      for (u32 i = 0; i < kEntries; i += simd::kCacheLine / sizeof(T)) prefetch(entries.values + first + i, kBlock);
      prefetch(y + row, 256);
      prefetch(entries.x + cols[Length - 1], 256);
      for (u32 i = 0; i < kRows; i += simd::kCacheLine / sizeof(I)) prefetch(offsets.starts + row + i, 256);
      store_narrow(sum_diagonals(entries.values + first, cols, entries.x), D{}, y + row);
      row += kRows;
    }
    return row;
  }

 private:
  ACCY_INLINE static bool are_diagonals(const I* cols, u32 x_extent) {
    constexpr u32 kStep = smaller(kRows, simd::kLanes<I>);
    constexpr hn::CappedTag<simd::Lane<I>, kStep> indices;
    auto differences = hn::Zero(indices);
    for (u32 i = 0; i < kEntries - Length; i += kStep) {
      const auto* const above = simd::as_lanes(cols) + smaller(i, kEntries - Length - kStep);
      const auto steps = hn::Sub(hn::LoadU(indices, above + Length), hn::LoadU(indices, above));
      differences = hn::Or(differences, hn::Xor(steps, hn::Set(indices, 1)));
    }
    for (u32 i = 0; i < Length; ++i) {
      if (!are_inside(cols[i], kRows, x_extent)) return false;
    }
    return hn::AllTrue(indices, hn::Eq(differences, hn::Zero(indices)));
  }

  // With an odd length, a diagonal's values lie in different lanes of the vectors that hold them all. So blends collect
  // them, and one permutation puts them in the order of the rows.
  ACCY_INLINE static hn::Vec<D> sum_diagonals(const T* values, const I* cols, const T* x) {
    constexpr D d;
    constexpr hn::RebindToSigned<D> lanes;
    hn::Vec<D> stored[Length];
    for (u32 i = 0; i < Length; ++i) stored[i] = load_wide(d, values + i * kRows);
    auto sums = hn::Zero(d);
#pragma GCC unroll 9
    for (u32 diagonal = 0; diagonal < Length; ++diagonal) {
      auto collected = stored[0];
#pragma GCC unroll 9
      for (u32 i = 1; i < Length; ++i) {
        const u32 remainder = (diagonal + (Length - i) * kRows) % Length;
        const auto holds = hn::Eq(hn::LoadU(lanes, kTables.remainders), hn::Set(lanes, remainder));
        collected = hn::IfThenElse(hn::RebindMask(d, holds), stored[i], collected);
      }
      const auto ordered = hn::TableLookupLanes(collected, hn::SetTableIndices(d, kTables.lane_of_row[diagonal]));
      sums = hn::MulAdd(ordered, load_wide(d, x + cols[diagonal]), sums);
    }
    return sums;
  }

  struct Tables {
    hwy::MakeSigned<A> remainders[kRows];
    hwy::MakeSigned<A> lane_of_row[Length][kRows];
  };
  static constexpr Tables kTables = [] {
    Tables tables = {};
    for (u32 i = 0; i < kRows; ++i) {
      tables.remainders[i] = i % Length;
      for (u32 diagonal = 0; diagonal < Length; ++diagonal) {
        tables.lane_of_row[diagonal][i] = (i * Length + diagonal) % kRows;
      }
    }
    return tables;
  }();
};

// Returns the first row that is left, which is `row` if the pattern does not start there.
template <typename T, typename I>
u32 sum_diagonal_rows(Offsets<I> offsets, Entries<T, I> entries, u32 row, u32 last, T* y) {
  if constexpr (simd::kLanes<Accumulator<T>> >= 4) {
    switch (offsets.range(row).size()) {
      case 3: return Diagonals<T, I, 3>::sum_rows(offsets, entries, row, last, y);
      case 5: return Diagonals<T, I, 5>::sum_rows(offsets, entries, row, last, y);
      case 7: return Diagonals<T, I, 7>::sum_rows(offsets, entries, row, last, y);
      case 9: return Diagonals<T, I, 9>::sum_rows(offsets, entries, row, last, y);
      default: break;
    }
  }
  return row;
}

}  // namespace accy::sparse
