// A bundle is the run of adjacent rows that one block sums.
#pragma once

#include "../balance.cuh"

namespace accy::sparse {

template <typename I>
struct Bundles {
  Offsets<I> offsets;
  u32 size;  // in rows
  u32 count;

  ACCY_INLINE u32 first_row(u32 bundle) const { return smaller(bundle * size, offsets.segments); }
  ACCY_INLINE Range rows_of(u32 bundle) const { return {bundle * size, first_row(bundle + 1)}; }

  // The whole warp searches. It is sure to find a bundle that is nested among the bundles.
  ACCY_INLINE u32 holding(u32 entry) const {
    return search_by_warp<1>(count - 1, {entry + 1}, [&](u32 bundle) { return offsets[first_row(bundle + 1)]; })[0];
  }

  // This thread's share of testing that its rows are well formed, and that it is nested among the rows and the bundles.
  // The whole warp makes the call.
  ACCY_INLINE bool is_in_order(u32 bundle) const {
    const Range rows = rows_of(bundle);
    const auto start_of = [&](u32 at) { return offsets.starts[first_row(at)]; };
    bool holds = offsets.is_nested_at(rows, lane_id());
    holds &= is_run_nested_at({bundle, bundle + 1}, lane_id(), count, start_of);
#pragma unroll 1
    for (u32 row = rows.begin + threadIdx.x; row < rows.end; row += blockDim.x)
      holds &= offsets.is_well_formed(offsets.range(row));
    return holds;
  }
};

// Of the thread's share of the rows. Their sizes are unsigned, so a decrease makes one long.
template <typename I>
ACCY_INLINE u32 longest_row(Offsets<I> offsets, Range rows) {
  u32 longest = 0;
  ACCY_UNROLL
  for (u32 i = 0; i < kRowsPerThread; ++i)
    longest = larger(longest, offsets.range(smaller(rows.begin + i * blockDim.x + threadIdx.x, rows.end - 1)).size());
  return longest;
}

}  // namespace accy::sparse
