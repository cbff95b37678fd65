// The distance test, for the GPU and the CPU. T is float, or a SIMD vector of floats.
#pragma once

#include <accy/exact.hpp>

namespace accy::spatial {

inline constexpr float kLargestFloat = 0x1.fffffep127f;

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

// No two points that pass the test lie further apart along an axis. The margins cover the rounding of the difference
// and of the squares, which may underflow. If the radius's square overflows, points at any distance pass.
ACCY_INLINE float reach_of(float radius) {
  return square(radius) > kLargestFloat ? square(radius) : exact::mul(exact::add(radius, 0x1p-74f), 1 + 0x1p-21f);
}

}  // namespace accy::spatial
