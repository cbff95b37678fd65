// Which bin a value falls in, for every device. Edge b is the exact lo + b * width, rounded once to Real, and a value
// belongs to the last edge that is not above it.
//
// A rule returns the bin, or some number from `bins` on for a value that is dropped. The common ones estimate the
// nearest edge, and then test exactly whether the value has reached it. They do not branch, so that compilers vectorize
// them.
#pragma once

#include <accy/portable.hpp>

namespace accy::histogram {

// The type of the edges for values of type T. It holds each of them exactly.
template <typename T>
using Real = Conditional<same_type<T, float>, float, double>;

template <typename R>
struct Axis {
  u32 bins;
  R lo;
  R width;
};

#if defined(__CUDACC__)
inline constexpr bool kHasFma = true;
ACCY_INLINE float edge_at(Axis<float> axis, float index) { return __fmaf_rn(index, axis.width, axis.lo); }
ACCY_INLINE double edge_at(Axis<double> axis, double index) { return __fma_rn(index, axis.width, axis.lo); }
#else
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
inline constexpr bool kHasFma = true;
ACCY_INLINE float edge_at(Axis<float> axis, float index) { return __builtin_fmaf(index, axis.width, axis.lo); }
#else
inline constexpr bool kHasFma = false;
// Needs a sum that f64 holds exactly.
ACCY_INLINE float edge_at(Axis<float> axis, float index) {
  return static_cast<float>(double{index} * axis.width + axis.lo);
}
#endif
ACCY_INLINE double edge_at(Axis<double> axis, double index) { return __builtin_fma(index, axis.width, axis.lo); }
#endif

// All in R, for bins that span several of its numbers each.
template <typename R>
class WideBinRule {
 public:
  // Let u be R's unit roundoff. The estimate is off by at most 3u * bins, and rounding moves an edge by at most
  // u * (bins + |lo| / width) bins. While these add up to less than half a bin, the edges on either side of the
  // estimated one enclose the value. The estimate never falls as the value grows, so values further out are dropped.
  ACCY_INLINE static bool suits(Axis<R> axis) {
    constexpr R kLeastNormal = kIsF32 ? 0x1p-126 : 0x1p-1022;
    constexpr R kUnderHalfOverU = kIsF32 ? 8e6 : 4e15;
    const R bins = static_cast<R>(axis.bins);
    const R distance = larger(axis.lo, -axis.lo);
    const bool has_normal_reciprocal = axis.width >= kLeastNormal && axis.width <= 1 / kLeastNormal;
    const bool has_exact_edges = kHasFma || !kIsF32 || distance == 0 || distance * 0x1p27f >= bins * axis.width;
    return has_normal_reciprocal && distance / axis.width + 4 * bins < kUnderHalfOverU && has_exact_edges;
  }

  ACCY_INLINE explicit WideBinRule(Axis<R> axis) : axis_(axis), reciprocal_(1 / axis.width) {}

  ACCY_INLINE u32 operator()(R value) const {
    // Adding it rounds to a whole number, which the low bits then hold.
    constexpr R kRounder = kIsF32 ? 0x1.8p23 : 0x1.8p52;
    const R estimate = (value - axis_.lo) * reciprocal_ + kRounder;
    const bool is_below = value < edge_at(axis_, estimate - kRounder);
    if constexpr (kIsF32) {
      return bits_as<u32>(estimate) - bits_as<u32>(kRounder) - is_below;
    } else {
      return static_cast<u32>(smaller<u64>(bits_as<u64>(estimate) - bits_as<u64>(kRounder) - is_below, ~0u));
    }
  }

  ACCY_INLINE R last_edge() const { return edge_at(axis_, static_cast<R>(axis_.bins)); }

 private:
  static constexpr bool kIsF32 = same_type<R, float>;

  Axis<R> axis_;
  R reciprocal_;
};

// For any axis in f64. It searches the edges, since only an axis at the limits of f64 comes here.
template <typename R>
class AnyBinRule {
 public:
  ACCY_INLINE explicit AnyBinRule(Axis<R> axis) : axis_(axis) {}

  ACCY_INLINE u32 operator()(R value) const {
    u32 reached = 0;  // how many edges are known not to be above the value
    for (u32 open = axis_.bins + 1; open != 0;) {
      const u32 half = open / 2;
      const bool is_reached = edge_at(axis_, reached + half) <= value;
      reached += is_reached ? half + 1 : 0;
      open = is_reached ? open - half - 1 : half;
    }
    return reached - 1;
  }

  ACCY_INLINE R last_edge() const { return edge_at(axis_, axis_.bins); }

 private:
  Axis<R> axis_;
};

// For any axis in f32, also where many edges round to one float. An edge rounds to at most `value` if it lies below the
// midpoint between that and the next float, or on it when `value` is even. So this rule bins the midpoint, between
// edges that are not rounded.
template <>
class AnyBinRule<float> {
 public:
  ACCY_INLINE explicit AnyBinRule(Axis<float> axis)
      : lo_(axis.lo),
        reciprocal_(1.0 / axis.width),
        bins_(axis.bins),
        width_head_(bits_as<float>(bits_as<u32>(axis.width) & ~0xfffu)),
        width_tail_(axis.width - width_head_) {}

  ACCY_INLINE u32 operator()(float value) const {
    const double midpoint = (double{value} + next_float(value)) / 2;

    // Knuth's two-sum: midpoint - lo is exactly offset + offset_error.
    const double offset = midpoint - lo_;
    const double lo_part = midpoint - offset;
    const double offset_error = (midpoint - (offset + lo_part)) + (lo_part - lo_);

    constexpr double kRounder = 0x1.8p52;
    const double nearest = (offset * reciprocal_ + kRounder) - kRounder;

    // Each half of the width has 12 bits, so only the last sum rounds, and that keeps the sign.
    const double past_edge = ((offset - nearest * width_head_) - nearest * width_tail_) + offset_error;
    const double tie_break = static_cast<i32>(bits_as<u32>(value) % 2) * 0x1p-200;
    const double bin = past_edge >= tie_break ? nearest : nearest - 1;
    return static_cast<i32>(larger(-1.0, smaller(bins_, bin)));  // NaN gives bins_
  }

  // The least value that is dropped from above. Rounding twice gives it or a neighbour.
  ACCY_INLINE float last_edge() const {
    float edge = -next_float(-static_cast<float>((lo_ + bins_ * width_head_) + bins_ * width_tail_));
    for (int step = 0; step < 2; ++step) edge = (*this)(edge) == bins_ ? edge : next_float(edge);
    return edge;
  }

 private:
  ACCY_INLINE static float next_float(float value) {
    const u32 bits = bits_as<u32>(value + 0.0f);  // -0 becomes 0
    return bits_as<float>(bits + (static_cast<i32>(bits) >> 31 | 1));
  }

  double lo_;
  double reciprocal_;
  double bins_;
  double width_head_;
  double width_tail_;
};

// Gives the last edge to the last bin.
template <typename R, typename Rule>
class InclusiveRule {
 public:
  ACCY_INLINE explicit InclusiveRule(Axis<R> axis)
      : exclusive_(axis), last_edge_(exclusive_.last_edge()), last_bin_(axis.bins - 1) {}

  ACCY_INLINE u32 operator()(R value) const {
    const u32 bin = exclusive_(value);
    return value == last_edge_ ? last_bin_ : bin;
  }

 private:
  Rule exclusive_;
  R last_edge_;
  u32 last_bin_;
};

// Bytes are first counted by value, as if in 256 bins. Only those counts then meet the axis.
struct ByValue {
  ACCY_INLINE u32 operator()(u8 value) const { return value; }
};

// The two rules for values of type T. Wide is the faster, for the axes that suit it.
template <typename T, bool Inclusive, typename R = Real<T>>
struct Rules {
  using Wide = Conditional<Inclusive, InclusiveRule<R, WideBinRule<R>>, WideBinRule<R>>;
  using Any = Conditional<Inclusive, InclusiveRule<R, AnyBinRule<R>>, AnyBinRule<R>>;

  ACCY_INLINE static bool is_wide(Axis<R> axis) { return WideBinRule<R>::suits(axis); }
  ACCY_INLINE static u32 bin_of(Axis<R> axis, R value) { return is_wide(axis) ? Wide(axis)(value) : Any(axis)(value); }
};

}  // namespace accy::histogram
