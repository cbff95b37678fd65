// Scans within one SIMD vector of 32-bit elements.
#pragma once

#include <accy/simd.hpp>

namespace accy::scan {

// The inclusive scan of a vector's lanes.
template <u32 Distance = 1, typename D>
ACCY_INLINE hn::Vec<D> scan_lanes(D d, hn::Vec<D> vector) {
  if constexpr (Distance >= hn::MaxLanes(D{})) {
    return vector;
  } else {
    const hn::RebindToSigned<D> di;
    const auto lane = hn::Iota(di, 0);
    // Each lane in the upper half of a group of 2 * Distance adds the last lane of the lower half.
    const auto source = hn::Or(hn::And(lane, hn::Set(di, -2 * i32{Distance})), hn::Set(di, Distance - 1));
    const auto below = hn::TableLookupLanes(vector, hn::IndicesFromVec(d, source));
    const auto is_upper = hn::RebindMask(d, hn::Gt(lane, source));
    return scan_lanes<2 * Distance>(d, hn::Add(vector, hn::IfThenElseZero(is_upper, below)));
  }
}

// The last lane, in every lane.
template <typename D>
ACCY_INLINE hn::Vec<D> last_lane(D d, hn::Vec<D> vector) {
  return hn::TableLookupLanes(vector, hn::IndicesFromVec(d, hn::Set(hn::RebindToSigned<D>{}, hn::MaxLanes(d) - 1)));
}

}  // namespace accy::scan
