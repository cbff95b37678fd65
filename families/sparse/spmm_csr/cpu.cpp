#include <accy/write.hpp>

#include "../path.hpp"
#include "../products.hpp"

namespace accy::sparse {

template <typename T>
struct Spmm {
  Offsets offsets;
  Entries<T> entries;
  T* y;
  u32 columns;
};

// Keeps a panel of one row of Y in `Vectors` registers of `Lanes` columns. The last vector and the last panel overlap
// the ones before them, so that no width needs a mask.
template <typename T, u32 Lanes, u32 Vectors>
struct SpmmKernel : Spmm<T> {
  using A = Accumulator<T>;
  using D = hn::CappedTag<A, Lanes>;
  static constexpr u32 kPanel = Lanes * Vectors;
  static constexpr u32 kEntriesAhead = 16;

  // Calls store(vector, column) for each vector of the row's sums.
  template <bool kPrefetches, typename Store>
  ACCY_INLINE static void sum_row(const Spmm<T>& job, Range range, Store store) {
    constexpr D d;
    const Entries<T>& entries = job.entries;
    const u64 columns = job.columns;
    const u64 width = smaller<u64>(kPanel, columns);
    const auto offset = [&](u32 vector) { return vector + 1 < Vectors ? vector * Lanes : width - Lanes; };
    for (u64 panel = 0;; panel = smaller(panel + kPanel, columns - width)) {
      hn::Vec<D> sums[Vectors];
      for (auto& sum : sums) sum = hn::Zero(d);
      for (size_t k = range.begin; k < range.end; ++k) {
        if constexpr (kPrefetches) {
          const u64 later = static_cast<u32>(entries.cols[smaller<size_t>(k + kEntriesAhead, job.offsets.stored - 1)]);
          for (u32 i = 0; i < kPanel; i += simd::kCacheLine / sizeof(T))
            prefetch(entries.x, later * columns + panel + i);
          if (kPanel * sizeof(T) > 16) prefetch(entries.x, later * columns + panel + width - 1);
        }
        const T* const x = entries.x + entries.clamp(entries.cols[k]) * columns + panel;
        const auto value = hn::Set(d, widen(entries.values[k]));
        for (u32 i = 0; i < Vectors; ++i) sums[i] = hn::MulAdd(value, load_wide(d, x + offset(i)), sums[i]);
      }
      for (u32 i = 0; i < Vectors; ++i) store(sums[i], panel + offset(i));
      if (Vectors < 3 || panel + width == columns) break;
    }
  }

  [[gnu::noinline]] void part(u32, Range piece, A* sums) const {
    sum_row<true>(*this, piece, [&](hn::Vec<D> sum, u64 column) { hn::StoreU(sum, D{}, sums + column); });
  }

  void store(u32 row, const A* sums) const { store_narrow(sums, this->columns, this->y + u64{row} * this->columns); }

  template <bool kPrefetches>
  static void sum_rows(const Spmm<T> job, u32 first, u32 last) {
    const bool streams = !same_type<T, f16> && Lanes * sizeof(T) >= 32 && job.columns * sizeof(T) % 64 == 0 &&
                         misalignment<64>(job.y) == 0 &&
                         u64{job.offsets.segments} * job.columns * sizeof(T) >= simd::kStreamFromBytes;
    for (u32 row = first; row < last; ++row) {
      T* const y = job.y + u64{row} * job.columns;
      sum_row<kPrefetches>(job, job.offsets.range(row), [&](hn::Vec<D> sum, u64 column) {
        if constexpr (!same_type<T, f16> && Lanes * sizeof(T) >= 32) {
          if (streams) return hn::Stream(sum, D{}, y + column);
        }
        store_narrow(sum, D{}, y + column);
      });
    }
    if (streams) hwy::FlushStream();
  }

  [[gnu::noinline]] void whole(u32 first, u32 last) const {
    if (u64{this->entries.x_extent} * this->columns * sizeof(T) > (4 << 20)) {
      sum_rows<true>(*this, first, last);
    } else {
      sum_rows<false>(*this, first, last);
    }
  }
};

// Calls run(kernel) with the widest vectors that fit in a row, and the fewest that cover it in the fewest panels.
template <u32 Lanes, typename T, typename Run>
void with_kernel(const Spmm<T>& job, Run run) {
  if constexpr (Lanes > 1) {
    if (job.columns < Lanes) return with_kernel<Lanes / 2>(job, run);
  }
  const u32 vectors = ceil_div(job.columns, Lanes);
  if (vectors == 1) return run(SpmmKernel<T, Lanes, 1>{job});
  if (vectors == 2) return run(SpmmKernel<T, Lanes, 2>{job});
  if constexpr (Lanes == simd::kLanes<Accumulator<T>>) {
    if (ceil_div(vectors, 3u) == ceil_div(vectors, 4u)) return run(SpmmKernel<T, Lanes, 3>{job});
    run(SpmmKernel<T, Lanes, 4>{job});
  }
}

template <typename T>
void spmm_csr(const cpu::Context& context, T* y, const i32* row_ptr, const i32* cols, const T* values, const T* x,
              u32 rows, u32 nnz, u32 x_extent, u32 columns, bool any_order, u32 tasks, u32* ends,
              Accumulator<T>* partials) {
  if (columns == 0) return;
  const Spmm<T> job = {{row_ptr, rows, nnz}, {cols, values, x, x_extent}, y, columns};
  with_kernel<simd::kLanes<Accumulator<T>>>(job, [&](const auto& kernel) {
    for_shares(context, job.offsets, any_order, columns, tasks, ends, partials, kernel);
  });
}

}  // namespace accy::sparse
