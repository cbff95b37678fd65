#include "../padded.cuh"

namespace accy::sparse {

template <typename T, u32 SliceSize>
__global__ void __launch_bounds__(1024, 1)
    sell_row_thread(T* y, const i32* slice_offsets, const i32* cols, const T* values, const T* x, u32 rows,
                    u32 values_size, u32 x_extent) {
  follow_previous_kernel();
  const u32 row = thread_in_grid();
  if (row >= rows) return;
  const Offsets<i32> offsets = {slice_offsets, ceil_div(rows, SliceSize), values_size};
  const Range slice = offsets.range(row / SliceSize);
  const u32 in_slice = row % SliceSize;
  const Slots slots = {slice.begin + in_slice, SliceSize, 0, slots_of_row(slice.size(), in_slice, SliceSize), 1};
  const bool has_sum = offsets.has_sums(row / SliceSize, SliceSize);
  y[row] = narrow<T>(has_sum ? sum_padded_row<T>({cols, values, x, x_extent}, slots) : not_a_number<Accumulator<T>>());
}

// Pack divides SliceSize.
template <typename T, u32 SliceSize, u32 Pack>
struct SellProblem {
  using Value = T;
  static constexpr u32 kPack = Pack;
  static constexpr u32 kPitch = SliceSize;

  Offsets<i32> offsets;
  Entries<T> entries;
  T* y;
  u32 rows;

  // A slot belongs to the piece that holds its first entry.
  ACCY_INLINE Sums<T, Pack> sum(Range slice, Range piece, u32 pack, u32 part, u32 parts) const {
    const u32 begin = ceil_div(piece.begin - slice.begin, SliceSize) + part;
    const u32 end = ceil_div(piece.end - slice.begin, SliceSize);
    const auto slots_of = [&](u32 i) {
      const u32 row = pack * Pack + i;
      return Slots{slice.begin + row, SliceSize, begin, smaller(end, slots_of_row(slice.size(), row, SliceSize)),
                   parts};
    };
    if (Pack == 1 || (slice.size() % Pack == 0 && can_pack_rows<Pack>(entries, slice.begin))) {
      return sum_padded_pack<Pack>(entries, slots_of(0));
    }
    return sum_padded_rows<Pack>(entries, slots_of);
  }

  ACCY_INLINE void store(u32 slice, u32 pack, const Sums<T, Pack>& sums) const {
    store_rows<T, Pack>(y, rows, slice * SliceSize + pack * Pack, sums);
  }
};

template <typename T, u32 SliceSize, u32 Pack>
__global__ void __launch_bounds__(1024, 1)
    sell_segments(T* y, const i32* slice_offsets, const i32* cols, const T* values, const T* x, u32 rows,
                  u32 values_size, u32 x_extent, u32 packs, u32 lanes, u32 parts, u32 chunk, u32 chunks,
                  CutSegment* cuts, Sums<T, Pack>* partials) {
  follow_previous_kernel();
  const SellProblem<T, SliceSize, Pack> problem = {
      {slice_offsets, ceil_div(rows, SliceSize), values_size}, {cols, values, x, x_extent}, y, rows};
  sum_segments(problem, {packs, lanes, parts, chunk, chunks}, cuts, partials);
}

}  // namespace accy::sparse
