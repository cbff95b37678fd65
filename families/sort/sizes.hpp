// Sizes that the kernels and the family file both read.
#pragma once

#include <accy/portable.hpp>

namespace accy::sort {

inline constexpr u32 kDigitBits = 8;
inline constexpr u32 kBuckets = 1 << kDigitBits;
inline constexpr u32 kMaxPasses = 64 / kDigitBits;
static_assert(kMaxPasses == 8, "the family file lists a step for each pass");

// Each pass's count of each digit, and then a ticket counter for each pass.
inline constexpr u32 kFirstTicket = kMaxPasses * kBuckets;
inline constexpr u32 kTotals = kFirstTicket + kMaxPasses;

}  // namespace accy::sort
