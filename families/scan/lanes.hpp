// Scans within one SIMD vector of 32-bit or 64-bit elements.
#pragma once

#include <accy/simd.hpp>

namespace accy::scan {

// Joins the scans of groups of `Group` lanes: in each pair of groups, the upper adds the last lane of the lower.
template <i32 Group, typename D>
ACCY_INLINE hn::Vec<D> join_groups(D d, hn::Vec<D> vector) {
  if constexpr (Group >= hn::MaxLanes(D{})) {
    return vector;
  } else {
    const hn::RebindToSigned<D> di;
    const auto lane = hn::Iota(di, 0);
    const auto source = hn::Or(hn::And(lane, hn::Set(di, -2 * Group)), hn::Set(di, Group - 1));
    const auto lower_total = hn::TableLookupLanes(vector, hn::IndicesFromVec(d, source));
    const auto is_upper = hn::RebindMask(d, hn::Gt(lane, source));
    return join_groups<2 * Group>(d, hn::Add(vector, hn::IfThenElseZero(is_upper, lower_total)));
  }
}

// The inclusive scan of a vector's lanes. Shifts within 16 bytes are cheaper than permutations. With 64-bit elements
// each step joins halves, so the sums are nested as nested.cuh describes.
template <typename D>
ACCY_INLINE hn::Vec<D> scan_lanes(D d, hn::Vec<D> vector) {
  constexpr i32 kBlockLanes = 16 / sizeof(hn::TFromD<D>);
#if HWY_TARGET != HWY_SCALAR
  vector = hn::Add(vector, hn::ShiftLeftLanes<1>(d, vector));
  if constexpr (kBlockLanes == 4) vector = hn::Add(vector, hn::ShiftLeftLanes<2>(d, vector));
#endif
  return join_groups<kBlockLanes>(d, vector);
}

// The last lane, in every lane.
template <typename D>
ACCY_INLINE hn::Vec<D> last_lane(D d, hn::Vec<D> vector) {
  return hn::TableLookupLanes(vector, hn::IndicesFromVec(d, hn::Set(hn::RebindToSigned<D>{}, hn::MaxLanes(d) - 1)));
}

}  // namespace accy::scan
