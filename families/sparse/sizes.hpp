// Sizes that the kernels and the family files both read.
#pragma once

#include "rules.hpp"

namespace accy::sparse {

// The block of a kernel that finishes another's sums.
inline constexpr u32 kJoinThreads = 256;

// See tiles.cuh.
inline constexpr u32 kQuad = 4;
inline constexpr u32 kStrip = kQuad * kWarpSize;

// A warp's shared memory in spmv_csr/span.cuh.
template <typename A, u32 Strips>
struct alignas(16) SpanStorage {
  A running_sums[Strips * kStrip];
  u8 closes_row[Strips * kStrip];
  Range ended_rows;
  A head;   // the span's part of the first row that ends in it
  A tail;   // its part of the row that goes on after it
  A spare;  // for sums over the block
};

// The first row that ends in a block of csr_spans, where it began in an earlier one. csr_join completes it.
struct alignas(8) CutRow {
  static constexpr u32 kNone = 0xffffffff;
  u32 row;
  u32 first_block;
};

// What the first chunk of a cut segment records in segments.cuh. Other chunks leave `chunks` at 0.
struct alignas(8) CutSegment {
  u32 segment;
  u32 chunks;
};

}  // namespace accy::sparse
