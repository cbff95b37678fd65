// Sums rows one by one, by a thread or by a warp.
#pragma once

#include "../balance.cuh"

namespace accy::sparse {

// One of `threads` shares of a stretch of one row.
template <u32 Batch, typename T, typename I>
ACCY_INLINE Accumulator<T> dot_share(Entries<T, I> entries, Range range, u32 thread, u32 threads) {
  Accumulator<T> sum = 0;
  for_batches<Batch>(
      {range.begin + thread, range.end}, threads, [&](u32 k) { return entries.term_at(k); },
      [&](Accumulator<T> product) { sum += product; });
  return sum;
}

// `Lanes` threads make the call: one, or a warp.
template <u32 Lanes, typename T, typename I>
ACCY_INLINE void write_row(T* y, Offsets<I> offsets, Entries<T, I> entries, u32 row) {
  const u32 lane = threadIdx.x % Lanes;
  auto sum = not_a_number<Accumulator<T>>();
  if (offsets.has_sums(row, 1)) sum = warp_reduce<Lanes>(dot_share<2>(entries, offsets.range(row), lane, Lanes));
  if (lane == 0) y[row] = narrow<T>(sum);
}

inline constexpr u32 kTinyRow = 7;

// For a row whose offsets differ by at most kTinyRow, but may lie outside the entries. All its loads are in flight at
// once.
template <typename T, typename I>
ACCY_INLINE void write_tiny_row(T* y, Offsets<I> offsets, Entries<T, I> entries, u32 row) {
  const Range own = offsets.range(row);
  if (!offsets.is_well_formed(own)) return void(y[row] = not_a_number<T>());
  entries = entries.from(own.begin);
  i32 cols[kTinyRow];
  T values[kTinyRow];
  ACCY_UNROLL
  for (u32 i = 0; i < kTinyRow; ++i) {
    cols[i] = i < own.size() ? static_cast<i32>(to_u32(entries.cols[i])) : kPadding;
    values[i] = i < own.size() ? entries.values[i] : T{};
  }
  Accumulator<T> sum = 0;
  ACCY_UNROLL
  for (u32 i = 0; i < kTinyRow; ++i) sum += entries.term(cols[i], values[i]);
  y[row] = narrow<T>(sum);
}

// The block writes a run of rows, whatever their offsets hold. A long row gets a warp, and any other a thread.
template <typename T, typename I>
ACCY_INLINE void write_rows(T* y, Offsets<I> offsets, Entries<T, I> entries, Range run) {
  for (u32 first = run.begin + warp_id() * kWarpSize; first < run.end; first += blockDim.x) {
    const u32 row = first + lane_id();
    const bool needs_warp = row < run.end && offsets.has_sums(row, 1) && has_long_sums(offsets.range(row), 1);
    if (row < run.end && !needs_warp) write_row<1>(y, offsets, entries, row);
    for (u32 waiting = __ballot_sync(kFullWarp, needs_warp); waiting != 0;) {
      write_row<kWarpSize>(y, offsets, entries, first + pop_lane(waiting));
    }
  }
}

}  // namespace accy::sparse
