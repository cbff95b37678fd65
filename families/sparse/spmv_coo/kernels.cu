#include "../../scan/clear.cuh"
#include "../balance.cuh"
#include "../tiles.cuh"

namespace accy::sparse {

// Not adding a zero leaves even a -0 as it was after padding.
template <typename A>
ACCY_INLINE void add_to_row(A* sums, u32 rows, u32 row, A sum) {
  if (row < rows && sum != 0) atomicAdd(&sums[row], sum);
}

template <typename T, typename I>
__global__ void __launch_bounds__(1024, 1)
    coo_element_thread(T* y, const I* row_indices, const I* cols, const T* values, const T* x, u32 rows, u32 nnz,
                       u32 x_extent) {
  follow_previous_kernel();
  const u32 k = thread_in_grid();
  if (k >= nnz) return;
  const u32 row = to_u32(row_indices[k]);
  const T term = Entries<T, I>{cols, values, x, x_extent}.term_at(k);
  add_to_row(y, rows, row, term);
}

template <typename T, typename I>
__global__ void __launch_bounds__(1024, 1) coo_row_thread(T* y, const I* row_indices, const I* cols, const T* values,
                                                          const T* x, u32 rows, u32 nnz, u32 x_extent) {
  follow_previous_kernel();
  const u32 row = thread_in_grid();
  if (row >= rows) return;
  Accumulator<T> sum = widen(y[row]);
  for (u32 k = 0; k < nnz; ++k) {
    if (to_u32(row_indices[k]) != row) continue;
    const Accumulator<T> term = Entries<T, I>{cols, values, x, x_extent}.term_at(k);
    if (term != 0) sum += term;
  }
  y[row] = narrow<T>(sum);
}

// Each warp takes `span` entries, a whole number of tiles. It sums each run of entries with one row, and adds that to
// `sums` atomically: once per row for sorted input, and once per span for a giant row.
template <typename T, typename I, u32 Strips>
__global__ void __launch_bounds__(1024, 1)
    coo_runs(Accumulator<T>* sums, const I* row_indices, const I* cols, const T* values, const T* x, u32 rows, u32 nnz,
             u32 x_extent, u32 span) {
  follow_previous_kernel();
  using A = Accumulator<T>;
  constexpr u32 kNoRow = ~0u;
  const Entries<T, I> entries = {cols, values, x, x_extent};
  const u32 begin = smaller<u64>(warp_in_grid() * span, nnz);
  const u32 end = smaller(begin + span, nnz);
  A carry = 0;
  for (u32 base = begin; base < end; base += Strips * kStrip) {
    Quad<I> stored_rows[Strips];
    Quad<I> tile_cols[Strips];
    Quad<T> tile_values[Strips];
    const u32 tile_end = smaller(base + Strips * kStrip, end);
    const u32 row_after_tile = tile_end < end ? to_u32(row_indices[tile_end]) : kNoRow;
    load_tile(tile_cols, cols, base, tile_end, nnz);
    load_tile(stored_rows, row_indices, base, tile_end, nnz);
    load_tile(tile_values, values, base, tile_end, nnz);

    Quad<u32> tile_rows[Strips];
    Quad<A> terms[Strips];
    ACCY_UNROLL
    for (u32 strip = 0; strip < Strips; ++strip) {
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) {
        const bool is_stored = base + quad_in_tile(strip) + i < end;
        terms[strip][i] = entries.term_or_zero(is_stored, tile_cols[strip][i], tile_values[strip][i]);
        tile_rows[strip][i] = is_stored ? to_u32(stored_rows[strip][i]) : kNoRow;
      }
    }

    ACCY_UNROLL
    for (u32 strip = 0; strip < Strips; ++strip) {
      // Lane 0 offers the row that follows the strip, and the others the one that follows the lane below.
      const u32 after_strip = strip + 1 < Strips ? tile_rows[(strip + 1) % Strips][0] : row_after_tile;
      const u32 offered = lane_id() == 0 ? after_strip : tile_rows[strip][0];
      const u32 after_quad = __shfl_sync(kFullWarp, offered, (lane_id() + 1) % kWarpSize);
      bool closes[kQuad];
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) {
        closes[i] = tile_rows[strip][i] != (i + 1 < kQuad ? tile_rows[strip][(i + 1) % kQuad] : after_quad);
      }
      scan_runs(terms[strip], closes, carry);
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) {
        if (closes[i]) add_to_row(sums, rows, tile_rows[strip][i], terms[strip][i]);
      }
    }
  }
}

// For a dtype narrower than its sums.
template <typename T>
__global__ void __launch_bounds__(kJoinThreads, 4) coo_round(T* y, const Accumulator<T>* sums, u32 rows) {
  follow_previous_kernel();
  const u32 first = thread_in_grid() * kQuad;
  if (first >= rows) return;
  Sums<T, kQuad> totals = {};
  ACCY_UNROLL
  for (u32 i = 0; i < kQuad; ++i) {
    if (first + i < rows) totals[i] = widen(y[first + i]) + sums[first + i];
  }
  store_pack<T, kQuad>(y + first, totals, rows - first);
}

}  // namespace accy::sparse
