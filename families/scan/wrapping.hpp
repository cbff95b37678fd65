#pragma once

#include <accy/portable.hpp>

namespace accy::scan {

template <typename T>
struct WrappingType {
  using Type = T;
};

template <>
struct WrappingType<i32> {
  using Type = u32;
};

// The type that sums of T are computed in: signed overflow is undefined, and unsigned gives the same bits.
template <typename T>
using Wrapping = typename WrappingType<T>::Type;

}  // namespace accy::scan
