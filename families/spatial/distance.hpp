// The distance test, for the GPU and the CPU.
#pragma once

#include "point.hpp"

namespace accy::spatial {

template <typename T>
struct FloatFormat;

template <>
struct FloatFormat<float> {
  static constexpr float kLargest = 0x1.fffffep127f;
  static constexpr float kRounding = 0x1p-24f;   // the greatest relative error of one operation
  static constexpr float kLeastRoot = 0x1p-74f;  // more than the root of the least positive value
};

template <>
struct FloatFormat<double> {
  static constexpr double kLargest = 0x1.fffffffffffffp1023;
  static constexpr double kRounding = 0x1p-53;
  static constexpr double kLeastRoot = 0x1p-536;
};

template <typename T>
ACCY_INLINE T square(T value) {
  return times(value, value);
}

// `limit` is square(radius). T may be a SIMD vector.
template <typename T, u32 Dims>
ACCY_INLINE auto within(const Point<T, Dims>& separation, T limit) {
  return dot(separation, separation) <= limit;
}

template <typename T>
ACCY_INLINE auto within(T ax, T ay, T bx, T by, T limit) {
  return within(Point<T, 2>{ax - bx, ay - by}, limit);
}

// No two points that pass the test lie further apart along an axis. The margins cover the rounding of the difference
// and of the squares, which may underflow. If the radius's square overflows, points at any distance pass.
template <typename T>
ACCY_INLINE T reach_of(T radius) {
  using Format = FloatFormat<T>;
  if (square(radius) > Format::kLargest) return square(radius);
  return exact::mul(exact::add(radius, Format::kLeastRoot), 1 + 8 * Format::kRounding);
}

}  // namespace accy::spatial
