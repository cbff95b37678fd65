// Float sums in f64 that follow their terms: a zero never changes the sum, and a positive term never lowers it.
//
// Rounding breaks that wherever two neighbouring sums are associated differently. So these sums are nested. At every
// level, a sum is the sum over the earlier parts plus the sum within its own part, and a part's total is its last sum.
// The sum at the end of one part is then the very number from which the next part starts.
#pragma once

#include <accy/warp.cuh>

namespace accy::scan {

// The sums over the earlier parts at each level, innermost first. Adding them up beforehand would undo the nesting.
template <u32 Levels>
struct Offsets {
  ACCY_INLINE double added_to(double sum) const {
    ACCY_UNROLL
    for (const double offset : levels) sum += offset;
    return sum;
  }

  double levels[Levels];
};

// The inclusive scan of a warp, by Sklansky's method: of each two halves, the upper adds the total of the lower.
ACCY_INLINE double nested_warp_scan(double value) {
  ACCY_UNROLL
  for (u32 half = 1; half < kWarpSize; half *= 2) {
    const double lower_total = __shfl_sync(kFullWarp, value, half - 1, 2 * half);
    if (lane_id() & half) value += lower_total;
  }
  return value;
}

// Adds the values of the first `count` lanes one after another, and gives all lanes the result.
ACCY_INLINE double serial_sum(double value, u32 count) {
  constexpr u32 kInFlight = 4;
  if (lane_id() >= count) value = 0;
  double sum = 0;
#pragma unroll 1
  for (u32 first = 0; first < count; first += kInFlight) {
    ACCY_UNROLL
    for (u32 i = 0; i < kInFlight; ++i) sum += __shfl_sync(kFullWarp, value, first + i);
  }
  return sum;
}

}  // namespace accy::scan
