// Points and vectors of any dimension, for the GPU and the CPU. Each operation rounds on its own, so every device gets
// the same bits.
#pragma once

#include <accy/exact.hpp>

#ifdef __CUDACC__
#define ACCY_NO_UNROLL _Pragma("unroll 1")
#else
#define ACCY_NO_UNROLL
#endif

namespace accy::spatial {

// T is a number, or a SIMD vector that holds one coordinate of several points.
template <typename T, u32 Dims>
struct Point {
  ACCY_INLINE T& operator[](u32 axis) { return coordinates[axis]; }
  ACCY_INLINE const T& operator[](u32 axis) const { return coordinates[axis]; }

  T coordinates[Dims];
};

template <typename T>
ACCY_INLINE T times(T a, T b) {
  if constexpr (is_float<T>) {
    return exact::mul(a, b);
  } else {
    return a * b;
  }
}

template <typename T>
ACCY_INLINE T magnitude(T value) {
#ifdef __CUDACC__
  return fabs(value);
#else
  return __builtin_fabs(value);
#endif
}

// What rounding takes from the product.
ACCY_INLINE double product_error(double a, double b) {
#ifdef __CUDACC__
  return fma(a, b, -times(a, b));
#else
  return __builtin_fma(a, b, -times(a, b));
#endif
}

template <typename T, u32 Dims>
ACCY_INLINE Point<T, Dims> operator+(Point<T, Dims> a, const Point<T, Dims>& b) {
  ACCY_UNROLL
  for (u32 axis = 0; axis < Dims; ++axis) a[axis] = a[axis] + b[axis];
  return a;
}

template <typename T, u32 Dims>
ACCY_INLINE Point<T, Dims> operator-(Point<T, Dims> a, const Point<T, Dims>& b) {
  ACCY_UNROLL
  for (u32 axis = 0; axis < Dims; ++axis) a[axis] = a[axis] - b[axis];
  return a;
}

template <typename T, u32 Dims>
ACCY_INLINE Point<T, Dims> operator*(Point<T, Dims> a, T factor) {
  ACCY_UNROLL
  for (u32 axis = 0; axis < Dims; ++axis) a[axis] = times(a[axis], factor);
  return a;
}

// Sums from the first axis to the last.
template <typename T, u32 Dims>
ACCY_INLINE T dot(const Point<T, Dims>& a, const Point<T, Dims>& b) {
  T sum = times(a[0], b[0]);
  ACCY_UNROLL
  for (u32 axis = 1; axis < Dims; ++axis) sum = sum + times(a[axis], b[axis]);
  return sum;
}

template <typename T>
ACCY_INLINE Point<T, 3> cross(const Point<T, 3>& a, const Point<T, 3>& b) {
  return {times(a[1], b[2]) - times(a[2], b[1]), times(a[2], b[0]) - times(a[0], b[2]),
          times(a[0], b[1]) - times(a[1], b[0])};
}

template <typename To, u32 Dims, typename From>
ACCY_INLINE Point<To, Dims> point_at(const From* coordinates) {
  Point<To, Dims> point;
  ACCY_UNROLL
  for (u32 axis = 0; axis < Dims; ++axis) point[axis] = static_cast<To>(coordinates[axis]);
  return point;
}

template <typename To, typename From, u32 Dims>
ACCY_INLINE Point<To, Dims> converted(const Point<From, Dims>& point) {
  return point_at<To, Dims>(point.coordinates);
}

}  // namespace accy::spatial
