// The GPU's sizes and scratch types, which the family file reads too.
#pragma once

#include "space.hpp"

namespace accy::spatial {

// Warps of one block share their candidates in the cache.
inline constexpr u32 kCountThreads = 256;

inline constexpr u32 kQuadSize = 4;

// The positions of four consecutive slots. Loads bound the search, and these take whole 16-byte ones with no padding.
template <typename T, u32 Dims>
struct alignas(16) Quad {
  ACCY_INLINE Point<T, Dims> operator[](u32 i) const { return point_at<T, Dims>(coordinates[i]); }

  T coordinates[kQuadSize][Dims];
};

// How many of a thread's steps the count leaves on tape. A step is up to 32 candidates of one row.
template <u32 Dims>
inline constexpr u32 kTapedSteps = Dims == 2 ? 12 : 36;

}  // namespace accy::spatial
