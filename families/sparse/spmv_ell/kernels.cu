#include "../padded.cuh"

namespace accy::sparse {

template <typename T>
__global__ void __launch_bounds__(1024, 1)
    ell_row_thread(T* y, const i32* cols, const T* values, const T* x, u32 rows, u32 slots, u32 x_extent) {
  follow_previous_kernel();
  const u32 row = thread_in_grid();
  if (row < rows) y[row] = narrow<T>(sum_padded_row<T>({cols, values, x, x_extent}, {row, rows, 0, slots, 1}));
}

// The matrix is a single segment, measured in slots. Pack divides the number of rows.
template <typename T, u32 Pack>
struct EllProblem {
  using Value = T;
  static constexpr u32 kPack = Pack;
  static constexpr u32 kPitch = 1;

  // As Offsets, but there are none that could be wrong.
  struct OneSegment {
    static constexpr u32 segments = 1;
    u32 slots;

    ACCY_INLINE u32 operator[](u32 segment) const { return segment * slots; }
    ACCY_INLINE Range range(u32) const { return {0, slots}; }
    ACCY_INLINE bool is_well_formed(Range) const { return true; }
    ACCY_INLINE bool is_nested_at(Range, u32) const { return true; }
    ACCY_INLINE bool has_sums(u32, u32) const { return true; }
  };

  OneSegment offsets;
  Entries<T> entries;
  T* y;
  u32 rows;

  ACCY_INLINE Sums<T, Pack> sum(Range, Range piece, u32 pack, u32 part, u32 parts) const {
    const auto slots_of = [&](u32 i) { return Slots{pack * Pack + i, rows, piece.begin + part, piece.end, parts}; };
    if (Pack == 1 || can_pack_rows<Pack>(entries, 0)) return sum_padded_pack<Pack>(entries, slots_of(0));
    return sum_padded_rows<Pack>(entries, slots_of);
  }

  ACCY_INLINE void store(u32, u32 pack, const Sums<T, Pack>& sums) const { store_pack<T, Pack>(y + pack * Pack, sums); }
};

template <typename T, u32 Pack>
__global__ void __launch_bounds__(1024, 1)
    ell_segments(T* y, const i32* cols, const T* values, const T* x, u32 rows, u32 slots, u32 x_extent, u32 lanes,
                 u32 chunk, u32 chunks, CutSegment* cuts, Sums<T, Pack>* partials) {
  follow_previous_kernel();
  const EllProblem<T, Pack> problem = {{slots}, {cols, values, x, x_extent}, y, rows};
  const u32 parts = kWarpSize >> (__ffs(lanes) - 1);
  sum_segments(problem, {rows / Pack, lanes, parts, chunk, chunks}, cuts, partials);
}

}  // namespace accy::sparse
