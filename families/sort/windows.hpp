// Sorts neighbouring pairs in registers. Where a radix pass has left only a few pairs to each digit, that is quicker
// than another pass.
#pragma once

#include "pairs.hpp"

namespace accy::sort {

// A pair as one lane of a vector. Its key is in the low bits.
template <typename P>
using PairLane = Conditional<sizeof(P) == sizeof(u32), uint32_t, uint64_t>;

// The pairs in a window, which is one vector, or 0 if that would hold too few to be of use.
template <typename P>
inline constexpr u32 kWindow = sizeof(P) <= sizeof(u64) && simd::kLanes<PairLane<P>> >= 8 ? simd::kLanes<PairLane<P>>
                                                                                          : 0;

// One step of a bitonic network. Lanes whose numbers differ by `Flip` trade, so that the one with the bit `Upper` has
// the greater value. The steps after it then halve the distance.
template <u32 Flip, u32 Upper, typename D>
ACCY_INLINE hn::Vec<D> exchange_lanes(D d, hn::Vec<D> vector) {
  const auto lane = hn::Iota(d, 0);
  const auto partner = hn::TableLookupLanes(vector, hn::IndicesFromVec(d, hn::Xor(lane, hn::Set(d, Flip))));
  vector = hn::IfThenElse(hn::TestBit(lane, hn::Set(d, Upper)), hn::Max(vector, partner), hn::Min(vector, partner));
  if constexpr (Upper > 1) vector = exchange_lanes<Upper / 2, Upper / 2>(d, vector);
  return vector;
}

// Sorts a vector that is made of sorted runs of `Run` lanes.
template <u32 Run, typename D>
ACCY_INLINE hn::Vec<D> merge_lanes(D d, hn::Vec<D> vector) {
  if constexpr (Run < hn::MaxLanes(D{})) vector = merge_lanes<2 * Run>(d, exchange_lanes<2 * Run - 1, Run>(d, vector));
  return vector;
}

// The lanes' numbers take the place of the ranks' lowest bits, if need be. They keep the sort stable, and say where
// each pair came from.
template <u32 Run, typename P>
void sort_each_window(P* pairs, size_t count, RangeOf<P> range) {
  using Lane = PairLane<P>;
  constexpr simd::Tag<Lane> d;
  const auto lowest = hn::Set(d, range.lowest), lane_bits = hn::Set(d, kWindow<P> - 1);
  const auto shift = hn::Set(d, kKeyBits<Lane> - range.bits);
  auto* const lanes = reinterpret_cast<Lane*>(pairs);
  for (size_t at = 0; at + kWindow<P> <= count; at += kWindow<P>) {
    const auto window = hn::LoadU(d, lanes + at);
    const auto ranks = hn::AndNot(lane_bits, hn::Sub(window, lowest) << shift);
    const auto sources = hn::And(merge_lanes<Run>(d, hn::Or(ranks, hn::Iota(d, 0))), lane_bits);
    hn::StoreU(hn::TableLookupLanes(window, hn::IndicesFromVec(d, sources)), d, lanes + at);
  }
}

// Puts most pairs in their place if that is less than half a window away. It never changes the order of equal keys.
template <typename P>
void sort_windows(P* pairs, size_t count, RangeOf<P> range) {
  constexpr u32 kHalf = kWindow<P> / 2;
  sort_each_window<1>(pairs, count, range);
  sort_each_window<kHalf>(pairs + kHalf, count / kWindow<P> * kWindow<P> - kHalf, range);
}

}  // namespace accy::sort
