// Sizes that the kernels and the family files both read.
#pragma once

#include "rules.hpp"

namespace accy::sparse {

// The block of a kernel that finishes another's sums.
inline constexpr u32 kJoinThreads = 256;

// See tiles.cuh.
inline constexpr u32 kQuad = 4;
inline constexpr u32 kStrip = kQuad * kWarpSize;

// The largest block of spmv_csr's auto, and the most rows that it has for each thread.
inline constexpr u32 kMostBundleThreads = 256;
inline constexpr u32 kRowsPerThread = 3;

// What the first chunk of a cut segment records in chunks.cuh. Other chunks leave `chunks` at 0.
struct alignas(8) CutSegment {
  u32 segment;
  u32 chunks;
};

}  // namespace accy::sparse
