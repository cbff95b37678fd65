#include "../path.hpp"
#include "../row_sums.hpp"

namespace accy::sparse {

template <typename T>
struct CsrKernel {
  using A = Accumulator<T>;
  static constexpr u32 kLanes = simd::kLanes<A>;
  static constexpr u32 kBlockRows = 512;

  Offsets offsets;
  Entries<T> entries;
  T* y;

  [[gnu::noinline]] void part(u32, Range piece, A* sum) const {
    Products<A> products;
    auto sums = hn::Zero(simd::Tag<A>{});
    for (u32 first = piece.begin; first < piece.end; first += kBlock) {
      const u32 count = smaller(kBlock, piece.end - first);
      multiply_block(entries, first, count, products.items);
      sums = hn::Add(sums, spread_sum(products.items, 0, count));
    }
    *sum = simd::sum_of_lanes(simd::Tag<A>{}, sums);
  }

  void store(u32 row, const A* sum) const { y[row] = narrow<T>(*sum); }

  // Finds how many of `limit` rows fit in a block, and their bounds in it.
  u32 fit_rows(u32 row, u32 limit, u32 first_entry, i32* bounds) const {
    constexpr u32 kStep = 16;
    const i32* const ends = offsets.starts + row + 1;
    const i32 low = first_entry;
    const i32 high = smaller(first_entry + kBlock + 1, offsets.stored);
    u32 count = 0;
    bounds[0] = 0;
    for (; count + kStep <= limit && bounds[count] <= i32{kBlock}; count += kStep) {
      prefetch(ends + count, kBlockRows);
      for (u32 i = 0; i < kStep; ++i) bounds[count + i + 1] = clamped(ends[count + i], low, high) - low;
    }
    for (; count < limit && bounds[count] <= i32{kBlock}; ++count)
      bounds[count + 1] = clamped(ends[count], low, high) - low;
    while (bounds[count] > i32{kBlock}) --count;
    return count;
  }

  [[gnu::noinline]] void whole(u32 row, u32 last) const {
    constexpr simd::Tag<A> d;
    Products<A> products;
    i32 bounds[kBlockRows + kLanes + 1];
    A sums[kBlockRows];
    while (row < last) {
      const u32 first_entry = offsets[row];
      u32 count = fit_rows(row, smaller(kBlockRows, last - row), first_entry, bounds);
      if (count == 0) {
        part(row, offsets.range(row), sums);
        store(row++, sums);
        continue;
      }
      if (count > kLanes) count -= count % kLanes;
      for (u32 i = 1; i < kLanes; ++i) bounds[count + i] = 0;
      multiply_block(entries, first_entry, bounds[count], products.items);
      for (u32 i = 0; i < count; i += kLanes) hn::StoreU(sum_rows<kLanes>(products.items, bounds + i), d, sums + i);
      store_narrow(sums, count, y + row);
      row += count;
    }
  }
};

template <typename T>
void spmv_csr(const cpu::Context& context, T* y, const i32* row_ptr, const i32* cols, const T* values, const T* x,
              u32 rows, u32 nnz, u32 x_extent, bool any_order, u32 tasks, u32* ends, Accumulator<T>* partials) {
  const Offsets offsets = {row_ptr, rows, nnz};
  for_shares(context, offsets, any_order, 1, tasks, ends, partials,
             CsrKernel<T>{offsets, {cols, values, x, x_extent}, y});
}

}  // namespace accy::sparse
