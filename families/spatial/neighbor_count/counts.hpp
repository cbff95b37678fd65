// What neighbor_count's GPU and CPU code share.
#pragma once

#include "../folded_grid.hpp"

namespace accy::spatial {

template <u32 Columns>
using PlaneGrid = FoldedGrid<float, 2, Columns>;

// `near` counts the point itself, unless it is not finite, and then it is 0.
ACCY_INLINE i32 without_itself(u32 near) { return static_cast<i32>(larger(near, 1u) - 1); }

}  // namespace accy::spatial
