#pragma once

#include <accy/portable.hpp>

namespace accy::compaction {

// `nonzero` has a threshold of 0. So the threshold itself never survives, and serves as padding.
enum class Predicate { nonzero, greater };

// Serves numbers and SIMD vectors alike. NaN is nonzero and not greater; -0 is zero.
template <Predicate P, typename T>
ACCY_INLINE auto survives(T value, T threshold) {
  if constexpr (P == Predicate::greater) {
    return value > threshold;
  } else if constexpr (same_type<decltype(value == threshold), bool>) {
    return value != threshold;
  } else {
    return Not(value == threshold);  // Highway's != is false for NaN.
  }
}

}  // namespace accy::compaction
