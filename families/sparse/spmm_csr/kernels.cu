#include "../segments.cuh"

namespace accy::sparse {

// One column's sum over every `step`th entry of a range.
template <typename T, typename I>
ACCY_INLINE Accumulator<T> sum_column(Entries<T, I> entries, u32 columns, u32 column, Range range, u32 step) {
  Accumulator<T> sum = 0;
  entries.x += entries.x_extent != 0 ? column : 0;  // x may be null otherwise
#pragma unroll 1
  for (u32 k = range.begin; k < range.end; k += step) {
    sum += entries.term(entries.cols[k], entries.values[k], columns);
  }
  return sum;
}

template <typename T, typename I>
__global__ void __launch_bounds__(1024, 1)
    spmm_row_column_thread(T* y, const I* row_ptr, const I* cols, const T* values, const T* x, u32 rows, u32 nnz,
                           u32 x_extent, u32 columns) {
  follow_previous_kernel();
  const u32 column = thread_in_grid();
  if (column >= columns) return;
  const Offsets<I> offsets = {row_ptr, rows, nnz};
  const Entries<T, I> entries = {cols, values, x, x_extent};
  for (u32 row = blockIdx.y * blockDim.y + threadIdx.y; row < rows; row += gridDim.y * blockDim.y) {
    T sum = not_a_number<T>();
    if (offsets.has_sums(row, 1)) sum = narrow<T>(sum_column(entries, columns, column, offsets.range(row), 1));
    y[u64{row} * columns + column] = sum;
  }
}

// How the rows of X and Y are dealt to packs of at most 16 bytes. A pack's columns are adjacent, and then Pack divides
// `columns`. Or they are `Spaced` one number of packs apart, so that a lane has several at any width and each narrow
// access is still contiguous over the lanes.
template <typename T, u32 Pack, bool Spaced>
struct DenseRows {
  u32 columns;

  ACCY_INLINE u32 packs() const { return (columns + Pack - 1) / Pack; }
  ACCY_INLINE u32 column(u32 pack, u32 i) const { return Spaced ? pack + i * packs() : pack * Pack + i; }
  // The last spaced packs reach past the row.
  ACCY_INLINE u32 loaded_column(u32 pack, u32 i) const {
    return Spaced ? smaller(column(pack, i), columns - 1) : column(pack, i);
  }

  ACCY_INLINE Packet<T, Pack> load(const T* x, u32 row, u32 pack) const {
    if constexpr (Spaced) {
      Packet<T, Pack> items;
      ACCY_UNROLL
      for (u32 i = 0; i < Pack; ++i) items[i] = (x + u64{row} * columns)[loaded_column(pack, i)];
      return items;
    } else {
      return (as_vectors<T, Pack>(x) + pack)[u64{row} * packs()];
    }
  }

  ACCY_INLINE void store(T* y, u32 row, u32 pack, const Sums<T, Pack>& sums) const {
    T* const first = y + u64{row} * columns;
    if constexpr (Spaced) {
      ACCY_UNROLL
      for (u32 i = 0; i < Pack; ++i) {
        if (column(pack, i) < columns) first[column(pack, i)] = narrow<T>(sums[i]);
      }
    } else {
      store_pack<T, Pack>(first + column(pack, 0), sums);
    }
  }
};

// GPUs before and after Hopper spend more registers on a spaced pack's addresses.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
inline constexpr u32 kGathersLostToSpacing = 2;
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000
inline constexpr u32 kGathersLostToSpacing = 1;
#else
inline constexpr u32 kGathersLostToSpacing = 0;
#endif

// A lane has `Gathers` packs of X in flight.
template <typename T, typename I, u32 Pack, bool Spaced, u32 Gathers>
struct SpmmProblem {
  using Value = T;
  static constexpr u32 kPack = Pack;
  static constexpr u32 kPitch = 1;
  // Eight sums take the registers of one gather more than four do, and so do i64 columns.
  static constexpr u32 kForgone = (Pack == 8 ? 1 : Spaced ? kGathersLostToSpacing : 0) + same_type<I, i64>;
  static constexpr u32 kBatch = Gathers > kForgone ? Gathers - kForgone : 1;

  Offsets<I> offsets;
  Entries<T, I> entries;
  T* y;
  DenseRows<T, Pack, Spaced> dense;

  ACCY_INLINE Sums<T, Pack> sum(Range, Range piece, u32 pack, u32 part, u32 parts) const {
    const Range own = {piece.begin + part, piece.end};
    Sums<T, Pack> sums = {};
    const bool can_load_packs = entries.x_extent != 0 && (Spaced || can_pack<Pack>(entries.x));
    if (can_load_packs && add_packs(own, pack, parts, sums)) return sums;
    ACCY_UNROLL
    for (u32 i = 0; i < Pack; ++i) {
      sums[i] = sum_column(entries, dense.columns, dense.loaded_column(pack, i), own, parts);
    }
    return sums;
  }

  // The fast path. Returns whether every column was in range: if not, the sums are wrong.
  ACCY_INLINE bool add_packs(Range range, u32 pack, u32 step, Sums<T, Pack>& sums) const {
    struct Term {
      Packet<T, Pack> x;
      T value;
    };
    bool all_in_range = true;
    const auto load = [&](u32 k) {
      const u32 column = to_u32(entries.cols[k]);
      all_in_range &= column < entries.x_extent;
      return Term{dense.load(entries.x, smaller(column, entries.x_extent - 1), pack), entries.values[k]};
    };
    for_batches<kBatch>(range, step, load, [&](const Term& term) {
      ACCY_UNROLL
      for (u32 i = 0; i < Pack; ++i) sums[i] += widen(term.value) * widen(term.x[i]);
    });
    return all_in_range;
  }

  ACCY_INLINE void store(u32 row, u32 pack, const Sums<T, Pack>& sums) const { dense.store(y, row, pack, sums); }
};

template <typename T, typename I, u32 Pack, bool Spaced, u32 Gathers, bool MayRepeat>
__global__ void __launch_bounds__(1024, 1)
    spmm_segments(T* y, const I* row_ptr, const I* cols, const T* values, const T* x, u32 rows, u32 nnz, u32 x_extent,
                  u32 columns, u32 lanes, u32 parts, u32 chunk, u32 chunks, u32 repeats, CutSegment* cuts,
                  Sums<T, Pack>* partials) {
  follow_previous_kernel();
  const SpmmProblem<T, I, Pack, Spaced, Gathers> problem = {
      {row_ptr, rows, nnz}, {cols, values, x, x_extent}, y, {columns}};
  sum_segments<MayRepeat>(problem, {problem.dense.packs(), lanes, parts, chunk, chunks, repeats}, cuts, partials);
}

template <typename T, u32 Pack, bool Spaced>
__global__ void __launch_bounds__(kJoinThreads, 4)
    spmm_join(T* y, u32 columns, u32 chunks, const CutSegment* cuts, const Sums<T, Pack>* partials) {
  follow_previous_kernel();
  const DenseRows<T, Pack, Spaced> dense = {columns};
  join_chunks(dense.packs(), chunks, cuts, partials,
              [&](u32 row, u32 pack, const Sums<T, Pack>& sums) { dense.store(y, row, pack, sums); });
}

}  // namespace accy::sparse
