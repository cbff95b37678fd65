#include "../padded.hpp"
#include "../path.hpp"

namespace accy::sparse {

template <typename T, u32 SliceSize>
struct SellKernel {
  using A = Accumulator<T>;
  static constexpr u32 kPitch = SliceSize;
  static constexpr u32 kBlockRows = smaller(SliceSize, kBlock);

  Offsets<i32> offsets;
  Entries<T> entries;
  T* y;
  u32 rows;

  u32 rows_of(u32 slice) const { return smaller(SliceSize, rows - slice * SliceSize); }

  // Sums `count` rows from the slice's row `row` on. A slot belongs to the piece that holds its first entry.
  ACCY_INLINE void sum_rows(Range slice, Range piece, u32 row, u32 count, A* sums) const {
    clear(sums, count);
    if (piece.size() == 0) return;
    u64 slot = slice.begin + u64{ceil_div(piece.begin - slice.begin, SliceSize)} * SliceSize;
    for (; slot < piece.end && slot + row + count <= slice.end; slot += SliceSize) {
      add_slot(entries, slot + row, count, kBlock, sums);
    }
    if (slot < piece.end && slot + row < slice.end)
      add_slot<T, 1>(entries, slot + row, slice.end - slot - row, 0, sums);
  }

  [[gnu::noinline]] void part(u32 slice, Range piece, A* sums) const {
    sum_rows(offsets.range(slice), piece, 0, smaller(SliceSize, rows), sums);
  }

  void store(u32 slice, const A* sums) const { store_narrow(sums, rows_of(slice), y + slice * SliceSize); }
  void store_nan(u32 slice) const { fill_with_nan(y + slice * SliceSize, rows_of(slice)); }

  [[gnu::noinline]] void whole(u32 first, u32 last) const {
    alignas(simd::kCacheLine) A sums[kBlockRows];
    const SellKernel self = *this;  // so that stores cannot alias it
    for (u32 slice = first; slice < last; ++slice) {
      const Range range = offsets.range(slice);
      for (u32 row = 0; row < SliceSize && row < rows_of(slice); row += kBlockRows) {
        // Where a slice fits a block, the count is a constant. Rows past the matrix are summed but not stored.
        self.sum_rows(range, range, row, SliceSize <= kBlock ? SliceSize : smaller(kBlock, SliceSize - row), sums);
        store_narrow(sums, smaller(kBlockRows, rows_of(slice) - row), y + slice * SliceSize + row);
      }
    }
  }
};

// A task takes at least four slots of a slice.
template <typename A, u32 SliceSize>
struct SellShares : Shares<A> {
  SellShares(cpu::Arena& arena, u32 rows, u64 values_size)
      : Shares<A>(arena, task_count(rows + values_size, smaller(SliceSize, rows)), smaller(SliceSize, rows)) {}

  static u64 task_count(u64 work, u64 width) { return width == 0 ? 0 : smaller(tasks_for(work), work / (4 * width)); }
};

template <typename T, u32 SliceSize>
void spmv_sell(const cpu::Context& context, T* y, const i32* slice_offsets, const i32* cols, const T* values,
               const T* x, u32 rows, u32 values_size, u32 x_extent,
               const SellShares<Accumulator<T>, SliceSize>& shares) {
  const Offsets<i32> offsets = {slice_offsets, ceil_div(rows, SliceSize), values_size};
  const SellKernel<T, SliceSize> kernel = {offsets, {cols, values, x, x_extent}, y, rows};
  for_shares(context, offsets, shares, kernel);
}

}  // namespace accy::sparse
