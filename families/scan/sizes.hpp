// Sizes that the kernels and the family files both read.
#pragma once

#include <accy/portable.hpp>

namespace accy::scan {

// Of LookBackCarry, whose ticket counter has a few cache lines to itself.
inline constexpr u32 kTicketWords = 32;
inline constexpr u32 kLevelBits = 5;
inline constexpr u32 kLevels = 5;
inline constexpr u32 kSiblings = 1 << kLevelBits;
inline constexpr u32 kMostTiles = 1 << (kLevelBits * kLevels);

}  // namespace accy::scan
