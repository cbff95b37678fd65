#pragma once

#include <accy/portable.hpp>

namespace accy::scan {

// The type that sums of T are computed in: signed overflow is undefined, and unsigned gives the same bits.
template <typename T>
using Wrapping = Conditional<is_float<T>, T, BitsOf<T>>;

}  // namespace accy::scan
