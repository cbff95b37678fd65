#pragma once

#include <accy/portable.hpp>

namespace accy::histogram {

// Of a counter in shared memory whose copies, a power of two, lie side by side. Adjacent threads take adjacent
// counters.
template <typename Count>
ACCY_INLINE Count add_copies(const Count* counters, u32 counter, u32 copies) {
  const u32 first = counter * copies;
  const u32 rotation = first / kWarpSize;  // gives the lanes different banks
  Count total = counters[first + (rotation & (copies - 1))];
  for (u32 copy = 1; copy < copies; ++copy) total += counters[first + ((copy + rotation) & (copies - 1))];
  return total;
}

}  // namespace accy::histogram
