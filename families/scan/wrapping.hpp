#pragma once

#include <accy/portable.hpp>

namespace accy::scan {

// The type that sums of T are computed in: signed overflow is undefined, and unsigned gives the same bits.
template <typename T>
struct Wrapping {
  using Type = T;
};

template <>
struct Wrapping<i32> {
  using Type = u32;
};

}  // namespace accy::scan
