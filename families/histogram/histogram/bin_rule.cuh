// The bin rule for a GPU thread, and a way around its division that gives the same bins.
#pragma once

#include <accy/memory.cuh>

#include "bin_rule.hpp"

namespace accy::histogram {

struct OneLane {
  using Real = float;
  using Whole = i32;

  ACCY_INLINE static auto splat(auto value) { return value; }
  ACCY_INLINE static i32 min(i32 a, i32 b) { return smaller(a, b); }
  ACCY_INLINE static bool both(bool a, bool b) { return a & b; }
  ACCY_INLINE static bool either(bool a, bool b) { return a | b; }
  ACCY_INLINE static i32 select(bool condition, i32 a, i32 b) { return condition ? a : b; }
  ACCY_INLINE static i32 truncate(float value) { return __float2int_rz(value); }
};

// What a dropped value gets for a bin.
inline constexpr u32 kNoBin = ~0u;

using ThreadBinRule = BinRule<OneLane>;

// Bins four values at a time with two products each, and divides only when one of them lies on an edge.
//
// Let below <= 1/width <= above be neighbouring floats, and d = value - lo. A value with d < 0 or NaN is dropped
// whatever its quotient. Otherwise d*below <= d/width <= d*above, and rounding and truncating keep that order, overflow
// and underflow included. So the whole quotient lies between the two truncated products. It is settled if they are
// equal, or if the lower one is at least `bins`, from where on all quotients are placed alike. (0 * infinity truncates
// to 0, which is the quotient.) When width is a power of two, below = above and nothing is divided.
class BracketedBinRule {
 public:
  ACCY_INLINE BracketedBinRule(u32 bins, float lo, float width, float hi) : rule_(bins, lo, width, hi) {
    const float nearest = 1.0f / width;
    const float excess = __fmaf_rn(nearest, width, -1.0f);  // rounded once, so its sign is exact
    below_ = bits_as<float>(bits_as<u32>(nearest) - (excess > 0));
    above_ = bits_as<float>(bits_as<u32>(nearest) + (excess < 0));
  }

  ACCY_INLINE u32 operator()(float value) const { return rule_(value); }

  ACCY_INLINE Packet<u32> operator()(const Packet<float>& values) const {
    Packet<i32> quotients;
    bool settled = true;
    ACCY_UNROLL
    for (u32 i = 0; i < values.kSize; ++i) {
      const float offset = rule_.offset(values[i]);
      quotients[i] = OneLane::truncate(offset * below_);
      settled &= smaller(OneLane::truncate(offset * above_), rule_.bins()) <= quotients[i];
    }
    if (!settled) {
      ACCY_UNROLL
      for (u32 i = 0; i < values.kSize; ++i) quotients[i] = rule_.whole_quotient(values[i]);
    }
    Packet<u32> bins;
    ACCY_UNROLL
    for (u32 i = 0; i < values.kSize; ++i) bins[i] = rule_.place(values[i], quotients[i]);
    return bins;
  }

 private:
  ThreadBinRule rule_;
  float below_;
  float above_;
};

}  // namespace accy::histogram
