// The distance test, for the GPU and the CPU. T is float, or a SIMD vector of floats.
#pragma once

#include <accy/exact.hpp>

namespace accy::spatial {

template <typename T>
ACCY_INLINE T square(T value) {
  if constexpr (same_type<T, float>) {
    return exact::mul(value, value);
  } else {
    return value * value;
  }
}

// `limit` is square(radius).
template <typename T>
ACCY_INLINE auto within(T ax, T ay, T bx, T by, T limit) {
  return square(ax - bx) + square(ay - by) <= limit;
}

}  // namespace accy::spatial
