#include "../path.hpp"
#include "../row_sums.hpp"
#include "diagonals.hpp"

namespace accy::sparse {

template <typename T, typename I>
struct CsrKernel {
  using A = Accumulator<T>;
  static constexpr u32 kPitch = 1;
  static constexpr u32 kLanes = simd::kLanes<A>;
  static constexpr u32 kBlockRows = 512;
  static constexpr u32 kLongDiagonal = 48;  // rows, which repay the small block after them

  Offsets<I> offsets;
  Entries<T, I> entries;
  T* y;

  void sum_block(u32 first_entry, Segments<A> rows) const {
    sum_rows(entries.from(first_entry), offsets.stored - first_entry, rows);
  }

  [[gnu::noinline]] void part(u32, Range piece, A* sum) const {
    A total = 0;
    for (u32 first = piece.begin; first < piece.end; first += kBlock) {
      i32 bounds[2 + kSpareSegments] = {0, static_cast<i32>(smaller(kBlock, piece.end - first))};
      A sums[1 + kSpareSegments];
      sum_block(first, {bounds, 1, sums});
      total += sums[0];
    }
    *sum = total;
  }

  void store(u32 row, const A* sum) const { y[row] = narrow<T>(*sum); }
  void store_nan(u32 row) const { fill_with_nan(y + row, 1); }

  // Finds how many of `limit` rows fit in a block, and their bounds in it.
  u32 fit_rows(u32 row, u32 limit, u32 first_entry, i32* bounds) const {
    constexpr simd::Tag<i32> d;
    const I* const ends = offsets.starts + row + 1;
    const auto low = hn::Set(d, first_entry);
    const auto high = hn::Set(d, smaller(first_entry + kBlock + 1, offsets.stored));
    bounds[0] = 0;
    for (size_t i = 0; i < limit; i += hn::Lanes(d)) {
      prefetch(ends + i, 2 * kBlockRows);
      if (sizeof(I) == 8) prefetch(ends + i, 2 * kBlockRows + 8);
      const auto raw =
          i + hn::Lanes(d) <= limit ? load_indices(d, ends + i) : load_first_indices(d, ends + i, limit - i);
      const auto relative = hn::Sub(hn::Min(hn::Max(raw, low), high), low);
      hn::StoreU(relative, d, bounds + i + 1);
      const auto overflows = hn::Gt(relative, hn::Set(d, kBlock));
      // Rows are summed and stored in whole vectors, so the odd ones wait for the next block.
      if (!hn::AllFalse(d, overflows)) return i > 0 ? i : hn::FindFirstTrue(d, overflows);
    }
    return limit;
  }

  [[gnu::noinline]] void whole(u32 row, u32 last) const {
    i32 bounds[kBlockRows + kSpareSegments + 1];
    alignas(simd::kCacheLine) A sums[kBlockRows + kSpareSegments];
    for (u32 limit = kBlockRows; row < last;) {
      // Where long diagonals break off, as at the edge of a grid, they are likely to go on soon.
      const u32 after_diagonals = sum_diagonal_rows(offsets, entries, row, last, y);
      limit = after_diagonals - row >= kLongDiagonal ? kLanes : smaller(2 * limit, kBlockRows);
      row = after_diagonals;
      if (row == last) break;

      const u32 first_entry = offsets[row];
      const u32 count = fit_rows(row, smaller(limit, last - row), first_entry, bounds);
      if (count == 0) {
        part(row, offsets.range(row), sums);
        store(row++, sums);
      } else if (bounds[count] == 0) {
        __builtin_memset(y + row, 0, count * sizeof(T));
      } else {
        sum_block(first_entry, {bounds, count, sums});
        store_narrow(sums, count, y + row);
      }
      row += count;
    }
  }
};

template <typename A>
struct CsrShares : Shares<A> {
  CsrShares(cpu::Arena& arena, u64 rows, u64 nnz) : Shares<A>(arena, rows == 0 ? 0 : tasks_for(rows + nnz), 1) {}
};

template <typename T, typename I>
void spmv_csr(const cpu::Context& context, T* y, const I* row_ptr, const I* cols, const T* values, const T* x, u32 rows,
              u32 nnz, u32 x_extent, const CsrShares<Accumulator<T>>& shares) {
  const Offsets<I> offsets = {row_ptr, rows, nnz};
  for_shares(context, offsets, shares, CsrKernel<T, I>{offsets, {cols, values, x, x_extent}, y});
}

}  // namespace accy::sparse
