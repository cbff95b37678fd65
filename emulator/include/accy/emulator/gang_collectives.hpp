// Warp collectives in translated code, where a gang is a whole warp.
#pragma once

#include <accy/emulator/lanes.hpp>

namespace accy::emulator {

// Of a part, by the low bits of each index.
template <typename Part>
ACCY_LANE_INLINE Part permute_part(Part values, Part index) {
#ifdef __clang__
  constexpr u32 kLanes = kVectorBytes / 4;
  return make_each<Part>(IndicesBelow<kLanes>{}, [&](u32 i) ACCY_LAMBDA_INLINE { return values[index[i] % kLanes]; });
#else
  return __builtin_shuffle(values, index);
#endif
}

using Warp32 = Lanes<u32, 32>;

// With constant sources, as most shuffles have, the compiler drops the parts that no lane reads.
ACCY_LANE_INLINE Warp32 shuffle_lanes(const Warp32& values, const Warp32& sources) {
  return Warp32::of_parts([&](u32 to) ACCY_LAMBDA_INLINE {
    const Warp32::Part source = sources.parts[to];
    Warp32::Part result = permute_part(values.parts[0], source);
    Warp32::for_each_part([&](u32 from) ACCY_LAMBDA_INLINE {
      if (from != 0)
        result = source % 32 / Warp32::kPartLanes == from ? permute_part(values.parts[from], source) : result;
    });
    return result;
  });
}

template <typename T, u32 W>
ACCY_LANE_INLINE T lane_of(Lanes<T, W> values, u32 lane) {
  return values.items()[lane % W];
}

inline Mask all_members(Mask active, const Warp32& members) {
  Mask all = 0;
  for_each_lane(active, [&](u32 lane) { all |= lane_of(members, lane); });
  return all;
}

// For each active lane: a fold over the active lanes that its `members` name, which starts with `first`.
[[gnu::noinline]] Warp32 fold_members(Mask active, Warp32 members, bool depends_on_lane, auto first, auto add) {
  Warp32 result = broadcast<32>(0U);
  u32 last = 32;
  for_each_lane(active, [&](u32 lane) {
    const bool repeats = !depends_on_lane && last < 32 && members.items()[last] == members.items()[lane];
    u32 total = repeats ? result.items()[last] : first(lane);
    for_each_lane(repeats ? 0 : active & members.items()[lane] & ~(Mask{1} << lane),
                  [&](u32 other) { total = add(total, lane, other); });
    result.items()[last = lane] = total;
  });
  return result;
}

inline Warp32 match_lanes(Mask active, const Warp32& members, Lanes<u64, 32> values) {
  return fold_members(
      active, members, true, [](u32 lane) { return Mask{1} << lane; },
      [&](Mask alike, u32 lane, u32 other) {
        return alike | Mask{values.items()[lane] == values.items()[other]} << other;
      });
}

template <typename Update>
Warp32 reduce_lanes(Mask active, Warp32 members, Warp32 values) {
  return fold_members(
      active, members, false, [&](u32 lane) { return values.items()[lane]; },
      [&](u32 total, u32, u32 other) { return Update::apply(total, values.items()[other]); });
}

}  // namespace accy::emulator
