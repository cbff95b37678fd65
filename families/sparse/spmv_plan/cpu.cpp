#include "../plan/steps.hpp"

namespace accy::sparse::plan {

// A gap's value is a zero, so it does harm only where x is not finite, and then makes a sum NaN. The first two modes
// therefore ignore gaps. A block in which they meet a NaN is summed again with care.
enum class Mode { kFromCache, kFromMemory, kCareful };

// Reads a block's values and its records, each from front to back.
template <typename T, Mode kMode>
class BlockReader {
 public:
  explicit BlockReader(const u8* block)
      : values_(part_at<T>(block, simd::kCacheLine)),
        records_(reinterpret_cast<const u8*>(values_ + u64{part_at<BlockHeader>(block, 0)->steps} * simd::kLanes<T>)) {}

  template <typename Record>
  ACCY_INLINE const Record& next() {
    const Record& record = *part_at<Record>(records_, 0);
    records_ += sizeof(Record);
    return record;
  }

  // Adds `count` steps to `sums`. fetch(record) gives a step's vector of x.
  template <typename Record, typename Fetch>
  ACCY_INLINE simd::Vec<T> add_steps(simd::Vec<T> sums, u32 count, Fetch fetch) {
    constexpr simd::Tag<T> d;
    constexpr hn::RebindToUnsigned<simd::Tag<T>> bits;
    for (u32 step = 0; step < count; ++step) {
      if (kMode == Mode::kFromMemory) {
        prefetch(values_, 4096 / sizeof(T));
        prefetch(records_, 2048);
      }
      const auto values = hn::LoadU(d, values_);
      values_ += simd::kLanes<T>;
      auto factors = fetch(next<Record>());
      if (kMode == Mode::kCareful) {
        const auto gaps = hn::Eq(hn::BitCast(bits, values), hn::Set(bits, kSignBit<T>));
        factors = hn::IfThenZeroElse(hn::RebindMask(d, gaps), factors);
      }
      sums = hn::Add(sums, hn::Mul(values, factors));  // Unfused, the next step waits only for the addition.
    }
    total_ = hn::Add(total_, sums);
    return sums;
  }

  bool met_nan() const { return !hn::AllFalse(simd::Tag<T>{}, hn::IsNaN(total_)); }

 private:
  simd::Vec<T> total_ = hn::Zero(simd::Tag<T>{});
  const T* values_;
  const u8* records_;
};

template <typename T>
ACCY_INLINE simd::Vec<T> pick(const T* x, const Windows<T>& windows) {
  using D = simd::Tag<T>;
  constexpr D d;
  constexpr hn::RebindToSigned<D> lanes;
  const auto first = hn::LoadU(d, x + windows.first_columns[0]);
  const auto second = hn::LoadU(d, x + windows.first_columns[1]);
  const auto bytes = hn::LoadU(hn::Rebind<u8, D>{}, windows.picks);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3  // Highway 1.0 has no lookup in two tables.
  if constexpr (sizeof(T) == 4) {
    return {_mm512_permutex2var_ps(first.raw, hn::PromoteTo(lanes, bytes).raw, second.raw)};
  } else {
    return {_mm512_permutex2var_pd(first.raw, _mm512_cvtepu8_epi64(bytes.raw), second.raw)};
  }
#else
  const auto picks = hn::PromoteTo(lanes, bytes);
  const auto last_lane = hn::Set(lanes, simd::kLanes<T> - 1);
  const auto table = hn::IndicesFromVec(d, hn::And(picks, last_lane));
  return hn::IfThenElse(hn::RebindMask(d, hn::Gt(picks, last_lane)), hn::TableLookupLanes(second, table),
                        hn::TableLookupLanes(first, table));
#endif
}

template <typename Reader, typename T>
ACCY_INLINE simd::Vec<T> sum_slice(Reader& reader, const T* x) {
  constexpr simd::Tag<T> d;
  const auto load = [=](const Diagonal& diagonal) { return hn::LoadU(d, x + diagonal.first_column); };
  const Slice slice = reader.template next<Slice>();
  const auto sums = reader.template add_steps<Diagonal>(hn::Zero(d), slice.diagonals, load);
  if constexpr (kUsesWindows<T>) {
    return reader.template add_steps<Windows<T>>(sums, slice.windows,
                                                 [x](const Windows<T>& windows) { return pick(x, windows); });
  } else {
    return sums;
  }
}

template <typename Reader, typename T>
ACCY_INLINE void add_braid(Reader& reader, T* y, const T* x) {
  constexpr simd::Tag<T> d;
  const auto& braid = reader.template next<Braid<T>>();
  const T* const band = x + (u64{braid.band} << kBandBits);
  const auto fetch = [=](const Gather<T>& step) { return gather(d, band, step.columns); };
  alignas(simd::kCacheLine) T sums[simd::kLanes<T>];
  hn::Store(reader.template add_steps<Gather<T>>(hn::Zero(d), braid.steps, fetch), d, sums);
  asm("" : "+m"(sums));  // reloading them is faster than the extractions that the compiler would choose
  for (u32 lane = 0; lane < simd::kLanes<T>; ++lane) y[braid.rows[lane]] += sums[lane];
}

template <typename T, Mode kMode>
void sum_block(const u8* block, T* y, const T* x) {
  constexpr simd::Tag<T> d;
  BlockReader<T, kMode> reader(block);
  const BlockHeader header = *part_at<BlockHeader>(block, 0);
  size_t row = 0;
  for (; row + simd::kLanes<T> <= header.rows; row += simd::kLanes<T>) hn::StoreU(sum_slice(reader, x), d, y + row);
  if (row < header.rows) simd::store_first(sum_slice(reader, x), d, y + row, header.rows - row);
  for (u32 i = 0; i < header.braids; ++i) add_braid(reader, y, x);
  if (kMode != Mode::kCareful && reader.met_nan()) return sum_block<T, Mode::kCareful>(block, y, x);
  for (u32 i = 0; i < header.singles; ++i) {
    const auto& single = reader.template next<Single<T>>();
    y[single.row] += single.value * x[single.column];
  }
}

template <typename T>
void multiply_csr_copy(const cpu::Context& context, T* y, const u8* plan, const T* x, u32 rows, u32 nnz, u32 x_extent) {
  const CsrCopy<T> copy(nnz);
  const Offsets<i32> offsets = {part_at<i32>(plan, copy.row_ptr), rows, nnz};
  const Entries<T> entries = {part_at<i32>(plan, copy.cols), part_at<T>(plan, copy.values), x, x_extent};
  context.parallel_ranges(rows, 4096, [&](u64 begin, u64 end, u32) {
    for (u32 row = begin; row < end; ++row) {
      const bool has_sum = offsets.has_sums(row, 1);
      const Range range = has_sum ? offsets.range(row) : Range{0, 0};
      T sum = has_sum ? 0 : not_a_number<T>();
      for (u32 entry = range.begin; entry < range.end; ++entry) sum += entries.term_at(entry);
      y[row] = sum;
    }
  });
}

template <typename T>
void spmv_plan(const cpu::Context& context, T* y, const u8* plan, const T* x, u32 rows, u32 nnz, u32 x_extent) {
  const Header& header = *part_at<Header>(plan, 0);
  if (header.signature != signature_of<T>(kCpuLayout, rows, nnz, x_extent)) return fill_with_nan(y, rows);
  if (header.holds_csr != 0) return multiply_csr_copy(context, y, plan, x, rows, nnz, x_extent);
  if (x_extent == 0) x = part_at<T>(plan, 0);  // Even the NaN of a stray entry is multiplied by some element.

  // Prefetching gains a fifth where the plan comes from memory, and can lose as much in a cache.
  constexpr u64 kCachedBytes = 16 << 20;
  const auto sum =
      (u64{nnz} + rows) * sizeof(T) > kCachedBytes ? sum_block<T, Mode::kFromMemory> : sum_block<T, Mode::kFromCache>;
  const Task* const tasks = part_at<Task>(plan, kHeaderBytes);
  const u32 count = task_count(rows, nnz);
  T tails[task_count(0x7fffffff, 0x7fffffff)];  // each task's part of the row that goes on after it
  context.parallel_for(count, [=, &tails](u64 index, u32) {
    const Task& task = tasks[index];
    const u8* block = plan + task.offset;
    for (u32 row = 0; row < task.rows; row += kMostBlockRows) {
      sum(block, y + task.first_row + row, x);
      block += part_at<BlockHeader>(block, 0)->bytes;
    }
    if (task.has_tail != 0) sum(block, tails + index, x);
  });
  for (u32 index = 0; index < count; ++index) {
    if (tasks[index].has_tail != 0) y[tasks[index].first_row + tasks[index].rows] += tails[index];
  }
}

}  // namespace accy::sparse::plan
