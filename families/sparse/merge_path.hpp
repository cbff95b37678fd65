// The merge path lists the stored entries in order, with one more item where each segment ends. Equal spans of it are
// equal work, whether segments are giant or empty.
//
// A binary search finds how many segments end before a position. Its result never falls as the position rises, so
// each segment ends in exactly one span, whatever the offsets hold.
#pragma once

#include "rules.hpp"

namespace accy::sparse {

// How many of `count` ascending keys lie below `limit`. Its steps are powers of two, as Offsets::is_nested assumes.
template <typename Key>
ACCY_INLINE u32 binary_search(u32 count, u32 limit, Key key) {
  u32 step = 1;
  while (step <= count / 2) step *= 2;
  u32 found = 0;
  for (; step != 0; step /= 2) {
    if (step <= count - found && key(found + step - 1) < limit) found += step;
  }
  return found;
}

template <typename I>
ACCY_INLINE u32 end_on_path(Offsets<I> offsets, u32 segment) {
  return offsets[segment + 1] + segment;
}

template <typename I>
ACCY_INLINE u32 segments_before(Offsets<I> offsets, u32 position) {
  return binary_search(offsets.segments, position, [&](u32 segment) { return end_on_path(offsets, segment); });
}

// The segment's entries that lie in a span. It has none if it is malformed or past the last.
template <typename I>
ACCY_INLINE Range piece_in_span(Offsets<I> offsets, u32 segment, Range span) {
  if (segment >= offsets.segments) return {0, 0};
  const Range range = offsets.range(segment);
  const u32 begin = larger(range.begin + segment, span.begin);
  const u32 end = smaller(range.end + segment, span.end);
  return offsets.is_well_formed(range) && begin < end ? Range{begin - segment, end - segment} : Range{0, 0};
}

}  // namespace accy::sparse
