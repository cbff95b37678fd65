#pragma once

#include <accy/portable.hpp>

namespace accy::compaction {

// `nonzero` has a threshold of 0. So has `mask`, which tests bytes beside the elements. The threshold itself then never
// survives, and serves as padding.
enum class Predicate { nonzero, greater, less, mask };

// What a predicate tests, for elements of type T.
template <Predicate P, typename T>
using Tested = Conditional<P == Predicate::mask, u8, T>;

// A mask is read as bytes, so that any which is not 0 counts as true.
template <Predicate P, typename T>
ACCY_INLINE const Tested<P, T>* tested_array(const T* data, const bool* mask) {
  if constexpr (P == Predicate::mask) {
    return reinterpret_cast<const u8*>(mask);
  } else {
    return data;
  }
}

// What `select` writes for a survivor.
template <bool Indices, typename T>
using Selected = Conditional<Indices, i64, T>;

// Serves numbers and SIMD vectors alike. NaN is nonzero, and neither greater nor less; -0 is zero.
template <Predicate P, typename T>
ACCY_INLINE auto survives(T value, T threshold) {
  if constexpr (P == Predicate::greater) {
    return value > threshold;
  } else if constexpr (P == Predicate::less) {
    return value < threshold;
  } else if constexpr (same_type<decltype(value == threshold), bool>) {
    return value != threshold;
  } else {
    return Not(value == threshold);  // Highway's != is false for NaN.
  }
}

}  // namespace accy::compaction
