#include "../segments.cuh"

namespace accy::sparse {

// One column's sum over every `step`th entry of a range.
template <typename T>
ACCY_INLINE Accumulator<T> sum_column(Entries<T> entries, u32 columns, u32 column, Range range, u32 step) {
  Accumulator<T> sum = 0;
  ACCY_NO_UNROLL
  for (u32 k = range.begin; k < range.end; k += step) {
    sum += widen(entries.values[k]) * widen(entries.x[u64{entries.clamp(entries.cols[k])} * columns + column]);
  }
  return sum;
}

template <typename T>
__global__ void __launch_bounds__(1024, 1)
    spmm_row_column_thread(T* __restrict__ y, const i32* __restrict__ row_ptr, const i32* __restrict__ cols,
                           const T* __restrict__ values, const T* __restrict__ x, u32 rows, u32 nnz, u32 x_extent,
                           u32 columns) {
  const u32 column = thread_in_grid();
  if (column >= columns) return;
  for (u32 row = blockIdx.y * blockDim.y + threadIdx.y; row < rows; row += gridDim.y * blockDim.y) {
    const Range range = Offsets{row_ptr, rows, nnz}.range(row);
    y[u64{row} * columns + column] =
        static_cast<T>(sum_column<T>({cols, values, x, x_extent}, columns, column, range, 1));
  }
}

// Pack divides the number of columns, and is at most 16 bytes. A lane has `Gathers` packs of X in flight.
template <typename T, u32 Pack, u32 Gathers>
struct SpmmProblem {
  using Value = T;
  static constexpr u32 kPack = Pack;
  static constexpr u32 kEntriesPerStep = 1;
  // Eight sums take the registers of one gather more than four do.
  static constexpr u32 kBatch = Pack == 8 && Gathers > 1 ? Gathers - 1 : Gathers;

  Offsets offsets;
  Entries<T> entries;
  T* y;
  u32 columns;

  ACCY_INLINE Sums<T, Pack> sum(Range, Range piece, u32 pack, u32 part, u32 parts) const {
    Sums<T, Pack> sums = {};
    if (Pack > 1 && !can_pack<Pack>(entries.x)) {
      ACCY_UNROLL
      for (u32 i = 0; i < Pack; ++i) {
        sums[i] = sum_column(entries, columns, pack * Pack + i, {piece.begin + part, piece.end}, parts);
      }
      return sums;
    }
    struct Term {
      Vector<T, Pack> x;
      T value;
    };
    const Vector<T, Pack>* const x = as_vectors<T, Pack>(entries.x) + pack;
    const auto load = [&](u32 k) {
      return Term{x[u64{entries.clamp(entries.cols[k])} * (columns / Pack)], entries.values[k]};
    };
    for_batches<kBatch>({piece.begin + part, piece.end}, parts, load, [&](const Term& term) {
      ACCY_UNROLL
      for (u32 i = 0; i < Pack; ++i) sums[i] += widen(term.value) * widen(term.x[i]);
    });
    return sums;
  }

  ACCY_INLINE void store(u32 row, u32 pack, const Sums<T, Pack>& sums) const {
    store_pack<T, Pack>(y + u64{row} * columns + pack * Pack, sums);
  }
};

template <typename T, u32 Pack, u32 Gathers>
__global__ void __launch_bounds__(1024, 1)
    spmm_segments(T* __restrict__ y, const i32* __restrict__ row_ptr, const i32* __restrict__ cols,
                  const T* __restrict__ values, const T* __restrict__ x, u32 rows, u32 nnz, u32 x_extent, u32 columns,
                  u32 lanes, u32 parts, u32 chunk, u32 chunks, CutSegment* cuts, Sums<T, Pack>* partials) {
  const SpmmProblem<T, Pack, Gathers> problem = {{row_ptr, rows, nnz}, {cols, values, x, x_extent}, y, columns};
  sum_segments(problem, {columns / Pack, lanes, parts, chunk, chunks}, cuts, partials);
}

template <typename T, u32 Pack>
__global__ void __launch_bounds__(256, 4)
    spmm_join(T* y, u32 columns, u32 chunks, const CutSegment* cuts, const Sums<T, Pack>* partials) {
  join_chunks(columns / Pack, chunks, cuts, partials, [&](u32 row, u32 pack, const Sums<T, Pack>& sums) {
    store_pack<T, Pack>(y + u64{row} * columns + pack * Pack, sums);
  });
}

}  // namespace accy::sparse
