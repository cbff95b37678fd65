#include <accy/write.hpp>

#include "../path.hpp"
#include "../products.hpp"

namespace accy::sparse {

template <typename T, typename I>
struct Spmm {
  Offsets<I> offsets;
  Entries<T, I> entries;
  T* y;
  u32 columns;

  // Whether the rows of X that these rows read are likely to miss the caches. In most matrices from a mesh they do
  // not, since a row reads much the same as the one before it.
  bool is_scattered(u32 first, u32 last) const {
    constexpr u64 kCachedBytes = 2 << 20;
    constexpr u32 kSamples = 8;
    const u64 cached_rows = kCachedBytes / (u64{columns} * sizeof(T));
    if (entries.x_extent <= cached_rows) return false;
    u32 far = 0;
    for (u64 sample = 0; sample < kSamples && first < last; ++sample) {
      const Range range = offsets.range(first + (last - first) * sample / kSamples);
      if (range.begin == 0 || range.size() == 0) continue;
      const i64 step = i64{to_u32(entries.cols[range.end - 1])} - to_u32(entries.cols[range.begin - 1]);
      far += static_cast<u64>(larger(step, -step)) > cached_rows / 256;
    }
    return 4 * far >= kSamples;
  }
};

// Keeps a panel of one row of Y in `Vectors` registers of `Lanes` columns. The last vector and the last panel overlap
// the ones before them, so that no width needs a mask.
template <typename T, typename I, u32 Lanes, u32 Vectors>
struct SpmmKernel : Spmm<T, I> {
  using A = Accumulator<T>;
  using D = hn::CappedTag<A, Lanes>;
  static constexpr u32 kPitch = 1;
  static constexpr u32 kPanel = Lanes * Vectors;
  // Independent sums, which hide the latency of an addition.
  static constexpr u32 kChains = Vectors <= 2 ? 2 : 1;
  static constexpr u32 kEntriesAhead = Vectors == 1 ? 32 : 16;
  static constexpr u32 kBytesAhead = 2048;
  static constexpr bool kCanStream = same_type<T, A> && Lanes * sizeof(T) >= 32;
  // What an entry whose column is out of range reads, so that it adds 0 or NaN with no second loop.
  static constexpr T kZeros[kPanel] = {};

  ACCY_INLINE static u64 width(const Spmm<T, I>& job) {
    return Vectors == 1 ? Lanes : Vectors == 2 ? job.columns : smaller(kPanel, job.columns);
  }

  ACCY_INLINE static void prefetch_x(const Spmm<T, I>& job, size_t entry, u64 panel) {
    const u64 row = static_cast<u32>(job.entries.cols[smaller<size_t>(entry, job.offsets.stored - 1)]);
    const u64 start = row * (Vectors == 1 ? Lanes : job.columns) + panel;
    for (u32 i = 0; i < kPanel; i += simd::kCacheLine / sizeof(T)) prefetch(job.entries.x, start + i);
    if (kPanel * sizeof(T) > 16) prefetch(job.entries.x, start + width(job) - 1);
  }

  // Calls store(vector, column) for each vector of the row's sums.
  template <bool Scattered, typename Store>
  ACCY_INLINE static void sum_row(const Spmm<T, I>& job, Range range, Store store) {
    constexpr D d;
    const Entries<T, I>& entries = job.entries;
    const u64 columns = Vectors == 1 ? Lanes : job.columns;
    const auto offset = [&](u32 vector) { return vector + 1 < Vectors ? vector * Lanes : width(job) - Lanes; };
    for (u64 panel = 0;; panel = smaller(panel + kPanel, columns - width(job))) {
      hn::Vec<D> sums[kChains][Vectors];
      for (auto& chain : sums) {
        for (auto& sum : chain) sum = hn::Zero(d);
      }
      const auto add_entry = [&](size_t k, hn::Vec<D>* chain) {
        if constexpr (Scattered) prefetch_x(job, k + kEntriesAhead, panel);
        const I column = entries.cols[k];
        const T* x = kZeros;
        auto value = hn::Set(d, widen(entries.values[k]));
        if (__builtin_expect_with_probability(in_range(column, entries.x_extent), 1, 1.0)) {
          x = entries.x + static_cast<u32>(column) * columns + panel;
        } else {
          // Reading the value again would keep the compiler from broadcasting it as it loads.
          value = hn::Set(d, stray_factor(hn::GetLane(value)));
        }
        for (u32 i = 0; i < Vectors; ++i) chain[i] = hn::MulAdd(value, load_wide(d, x + offset(i)), chain[i]);
      };
      size_t k = range.begin;
      for (; k + kChains <= range.end; k += kChains) {
        for (u32 chain = 0; chain < kChains; ++chain) add_entry(k + chain, sums[chain]);
      }
      if (kChains > 1 && k < range.end) add_entry(k, sums[0]);
      for (u32 i = 0; i < Vectors; ++i) {
        store(kChains > 1 ? hn::Add(sums[0][i], sums[kChains - 1][i]) : sums[0][i], panel + offset(i));
      }
      if (Vectors <= 2 || panel + width(job) == columns) break;
    }
  }

  [[gnu::noinline]] void part(u32, Range piece, A* sums) const {
    sum_row<true>(*this, piece, [&](hn::Vec<D> sum, u64 column) { hn::StoreU(sum, D{}, sums + column); });
  }

  void store(u32 row, const A* sums) const { store_narrow(sums, this->columns, this->y + u64{row} * this->columns); }
  void store_nan(u32 row) const { fill_with_nan(this->y + u64{row} * this->columns, this->columns); }

  // The job is a copy, so that stores cannot alias it.
  template <bool Scattered>
  [[gnu::noinline]] static void sum_rows(const Spmm<T, I> job, u32 first, u32 last) {
    const u64 row_bytes = u64{job.columns} * sizeof(T);
    const bool is_large = job.offsets.segments * row_bytes >= simd::kStreamFromBytes;
    const bool streams =
        kCanStream && is_large && row_bytes % simd::kCacheLine == 0 && misalignment<simd::kCacheLine>(job.y) == 0;
    T* y = job.y + u64{first} * job.columns;
    u32 end = job.offsets[first];
    for (size_t row = first; row < last; ++row, y += job.columns) {
      const u32 begin = end;
      end = job.offsets.starts[row + 1];
      if (!Scattered && is_large && end != 0) {
        // The rows to come are likely to read the rows of X after this one's last.
        prefetch(job.entries.cols + end, 256);
        prefetch(job.entries.values + end, 256);
        const u64 ahead = u64{static_cast<u32>(job.entries.cols[end - 1])} * job.columns + kBytesAhead / sizeof(T);
        for (u32 i = 0; i < kPanel; i += simd::kCacheLine / sizeof(T)) prefetch(job.entries.x, ahead + i);
      }
      sum_row<Scattered>(job, {begin, end}, [&](hn::Vec<D> sum, u64 column) {
        if constexpr (kCanStream) {
          if (streams) return hn::Stream(sum, D{}, y + column);
        }
        store_narrow(sum, D{}, y + column);
      });
    }
    if (streams) hwy::FlushStream();
  }

  void whole(u32 first, u32 last) const {
    if (this->is_scattered(first, last)) return sum_rows<true>(*this, first, last);
    sum_rows<false>(*this, first, last);
  }
};

// Calls run(kernel) with the widest vectors that fit in a row, and the fewest that cover it in the fewest panels.
template <u32 Lanes, typename T, typename I, typename Run>
void with_kernel(const Spmm<T, I>& job, Run run) {
  if constexpr (Lanes > 1) {
    if (job.columns < Lanes) return with_kernel<Lanes / 2>(job, run);
  }
  const u32 vectors = ceil_div(job.columns, Lanes);
  if (vectors == 1) return run(SpmmKernel<T, I, Lanes, 1>{job});
  if constexpr (Lanes > 1 || simd::kLanes<Accumulator<T>> == 1) {
    if (vectors == 2) return run(SpmmKernel<T, I, Lanes, 2>{job});
  }
  if constexpr (Lanes == simd::kLanes<Accumulator<T>>) {
    if (ceil_div(vectors, 3u) == ceil_div(vectors, 4u)) return run(SpmmKernel<T, I, Lanes, 3>{job});
    run(SpmmKernel<T, I, Lanes, 4>{job});
  }
}

// For each 16 columns, an entry or a row costs what three do in SpMV. A task takes at least 16 of them.
template <typename A>
struct SpmmShares : Shares<A> {
  SpmmShares(cpu::Arena& arena, u64 rows, u64 nnz, u32 columns)
      : Shares<A>(arena, rows == 0 ? 0 : task_count(rows + nnz, columns), columns) {}

  static u64 task_count(u64 path, u32 columns) {
    return smaller(tasks_for(3 * path * ceil_div(columns, 16u)), path / 16);
  }
};

template <typename T, typename I>
void spmm_csr(const cpu::Context& context, T* y, const I* row_ptr, const I* cols, const T* values, const T* x, u32 rows,
              u32 nnz, u32 x_extent, u32 columns, const SpmmShares<Accumulator<T>>& shares) {
  if (columns == 0) return;
  const Spmm<T, I> job = {{row_ptr, rows, nnz}, {cols, values, x, x_extent}, y, columns};
  with_kernel<simd::kLanes<Accumulator<T>>>(
      job, [&](const auto& kernel) { for_shares(context, job.offsets, shares, kernel); });
}

}  // namespace accy::sparse
