// Which bin a value falls in, for every device. Edge b is the exact lo + b * width, rounded once to f32, and a value
// belongs to the last edge that is not above it.
//
// Both rules estimate the nearest edge, and then test exactly whether the value has reached it. They return the bin, or
// some number from `bins` on for a value that is dropped. Neither branches, so that compilers vectorize them.
#pragma once

#include <accy/portable.hpp>

namespace accy::histogram {

struct Axis {
  u32 bins;
  float lo;
  float width;
};

// All in f32, for bins that span several floats each.
class WideBinRule {
 public:
  // Let u = 2^-24. The estimate is off by at most 3u * bins, and rounding moves an edge by at most
  // u * (bins + |lo| / width) bins. While these add up to less than half a bin, the edges on either side of the
  // estimated one enclose the value. The estimate never falls as the value grows, so values further out are dropped.
  ACCY_INLINE static bool suits(Axis axis) {
    const float bins = static_cast<float>(axis.bins);
    const float distance = larger(axis.lo, -axis.lo);
    const bool has_normal_reciprocal = axis.width >= 0x1p-126f && axis.width <= 0x1p126f;
    const bool sums_fit_f64 = distance == 0 || distance * 0x1p27f >= bins * axis.width;
    return has_normal_reciprocal && distance / axis.width + 4 * bins < 8e6f && (kHasFma || sums_fit_f64);
  }

  ACCY_INLINE explicit WideBinRule(Axis axis) : lo_(axis.lo), width_(axis.width), reciprocal_(1 / axis.width) {}

  ACCY_INLINE u32 operator()(float value) const {
    constexpr float kRounder = 0x1.8p23f;  // Adding it rounds to a whole number, which the low bits then hold.
    const float estimate = (value - lo_) * reciprocal_ + kRounder;
    const u32 nearest = bits_as<u32>(estimate) - bits_as<u32>(kRounder);
    return nearest - (value < edge(estimate - kRounder));
  }

 private:
#if defined(__CUDACC__)
  static constexpr bool kHasFma = true;
  ACCY_INLINE float edge(float index) const { return __fmaf_rn(index, width_, lo_); }
#elif defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  static constexpr bool kHasFma = true;
  ACCY_INLINE float edge(float index) const { return __builtin_fmaf(index, width_, lo_); }
#else
  static constexpr bool kHasFma = false;
  ACCY_INLINE float edge(float index) const { return static_cast<float>(double{index} * width_ + lo_); }
#endif

  float lo_;
  float width_;
  float reciprocal_;
};

// For any axis, also where many edges round to one float. An edge rounds to at most `value` if it lies below the
// midpoint between that and the next float, or on it when `value` is even. So this rule bins the midpoint, between
// edges that are not rounded.
class AnyBinRule {
 public:
  ACCY_INLINE explicit AnyBinRule(Axis axis)
      : lo_(axis.lo),
        reciprocal_(1.0 / axis.width),
        bins_(axis.bins),
        width_head_(bits_as<float>(bits_as<u32>(axis.width) & ~0xfffu)),
        width_tail_(axis.width - width_head_) {}

  ACCY_INLINE u32 operator()(float value) const {
    const u32 bits = bits_as<u32>(value + 0.0f);  // -0 becomes 0
    const float next = bits_as<float>(bits + (static_cast<i32>(bits) >> 31 | 1));
    const double midpoint = (double{value} + next) / 2;

    // Knuth's two-sum: midpoint - lo is exactly offset + offset_error.
    const double offset = midpoint - lo_;
    const double lo_part = midpoint - offset;
    const double offset_error = (midpoint - (offset + lo_part)) + (lo_part - lo_);

    constexpr double kRounder = 0x1.8p52;
    const double nearest = (offset * reciprocal_ + kRounder) - kRounder;

    // Each half of the width has 12 bits, so only the last sum rounds, and that keeps the sign.
    const double past_edge = ((offset - nearest * width_head_) - nearest * width_tail_) + offset_error;
    const double tie_break = static_cast<i32>(bits % 2) * 0x1p-200;
    const double bin = past_edge >= tie_break ? nearest : nearest - 1;
    return static_cast<i32>(larger(-1.0, smaller(bins_, bin)));  // NaN gives bins_
  }

 private:
  double lo_;
  double reciprocal_;
  double bins_;
  double width_head_;
  double width_tail_;
};

}  // namespace accy::histogram
