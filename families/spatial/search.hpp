// Binary search, for the GPU and the CPU.
#pragma once

#include <accy/portable.hpp>

namespace accy::spatial {

// For each target, the first slot of [begin, end) whose key is not below it, or `end`. Keys ascend. The searches go
// in step, with no branch on a key, so their loads overlap.
template <u32 Targets>
ACCY_INLINE void lower_bounds(u32 (&slots)[Targets], const u32 (&targets)[Targets], const u32* keys, u32 begin,
                              u32 end) {
  ACCY_UNROLL
  for (u32 i = 0; i < Targets; ++i) slots[i] = begin;
  for (u32 candidates = end - begin + 1; candidates > 1; candidates -= candidates / 2) {
    const u32 half = candidates / 2;
    ACCY_UNROLL
    for (u32 i = 0; i < Targets; ++i) slots[i] += keys[slots[i] + half - 1] < targets[i] ? half : 0;
  }
}

}  // namespace accy::spatial
