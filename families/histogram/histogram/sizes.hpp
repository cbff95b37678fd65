// Sizes that the kernels and the family file both read.
#pragma once

#include <accy/portable.hpp>

namespace accy::histogram {

// Shared counters for the values that belong to no bin of the block: one for each lane.
inline constexpr u32 kSpareCounters = kWarpSize;

// The counters that ByValue needs.
inline constexpr u32 kByteValues = 256;

// A direct-mapped cache of counters.
struct CacheSlots {
  static constexpr u32 kSlotBits = 12;
  static constexpr u32 kSlots = 1u << kSlotBits;

  u32 owners[kSlots];
  i32 counters[kSlots];
};

}  // namespace accy::histogram
