// A tile is the stretch of stored entries that is multiplied and summed in one step, whatever rows they belong to.
// It is made of strips, in each of which a lane holds four adjacent entries.
#pragma once

#include "packs.cuh"

namespace accy::sparse {

template <typename T>
using Quad = Packet<T, kQuad>;

// Where this lane's quad of a strip lies in the tile.
ACCY_INLINE u32 quad_in_tile(u32 strip) { return strip * kStrip + lane_id() * kQuad; }

// Loads a warp's tile that starts at `base`, a multiple of four below `needed`, at least up to there. The array has
// `stored` elements. A quad that is not needed reads the last one again, because a branch around it would make each
// load wait for the one before.
template <typename T, u32 Strips>
ACCY_INLINE void load_tile(Quad<T> (&quads)[Strips], const T* array, u32 base, u32 needed, u32 stored) {
  const u32 last_quad = (needed - 1) / kQuad * kQuad;
  if (can_pack<kQuad>(array) && last_quad + kQuad <= stored) {
    ACCY_UNROLL
    for (u32 strip = 0; strip < Strips; ++strip)
      quads[strip] = stream_pack<kQuad>(array + smaller(base + quad_in_tile(strip), last_quad));
  } else {
    ACCY_UNROLL
    for (u32 i = 0; i < Strips * kQuad; ++i)
      quads[i / kQuad][i % kQuad] = array[smaller(base + quad_in_tile(i / kQuad) + i % kQuad, needed - 1)];
  }
}

// A wrong column is rare, so all are tested at once.
template <typename T, typename I, u32 Strips>
ACCY_INLINE void multiply_tile(Quad<Accumulator<T>> (&terms)[Strips], Entries<T, I> entries,
                               const Quad<I> (&cols)[Strips], const Quad<T> (&values)[Strips]) {
  u32 greatest = 0;
  ACCY_UNROLL
  for (u32 i = 0; i < Strips * kQuad; ++i) greatest = larger(greatest, to_u32(cols[i / kQuad][i % kQuad]));
  if (greatest < entries.x_extent) {
    ACCY_UNROLL
    for (u32 i = 0; i < Strips * kQuad; ++i) {
      const T factor = entries.x[static_cast<u32>(cols[i / kQuad][i % kQuad])];
      terms[i / kQuad][i % kQuad] = widen(values[i / kQuad][i % kQuad]) * widen(factor);
    }
  } else {
    ACCY_UNROLL
    for (u32 i = 0; i < Strips * kQuad; ++i)
      terms[i / kQuad][i % kQuad] = entries.term(cols[i / kQuad][i % kQuad], values[i / kQuad][i % kQuad]);
  }
}

// One step of a segmented sum over the warp. `open` is what this lane adds after the last run that it `closes`, or all
// that it adds. Returns the sum that is open where the lane starts. `carry` is open before lane 0, then after lane 31.
template <typename A>
ACCY_INLINE A open_sum_before_lane(A open, bool closes, A& carry) {
  const u32 closers = __ballot_sync(kFullWarp, closes);
  open = warp_scan_runs(open, closers);
  if (!closes && (closers & lanes_below()) == 0) open += carry;
  const A before = from_lane_below(open, carry);
  carry = __shfl_sync(kFullWarp, open, kWarpSize - 1);
  return before;
}

// Turns a strip's terms into running sums that start anew after each term flagged in `closes`. Its cost does not depend
// on the lengths of the runs.
template <typename A>
ACCY_INLINE void scan_runs(Quad<A>& terms, const bool (&closes)[kQuad], A& carry) {
  ACCY_UNROLL
  for (u32 i = 1; i < kQuad; ++i) {
    if (!closes[i - 1]) terms[i] += terms[i - 1];
  }
  const A open = closes[kQuad - 1] ? A{0} : terms[kQuad - 1];
  const A before = open_sum_before_lane(open, closes[0] || closes[1] || closes[2] || closes[3], carry);
  bool continues = true;
  ACCY_UNROLL
  for (u32 i = 0; i < kQuad; ++i) {
    if (continues) terms[i] += before;
    continues = continues && !closes[i];
  }
}

}  // namespace accy::sparse
