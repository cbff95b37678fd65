// The meaning of the floating-point operations, and of conversions. Those that take `auto` or V run on whole vectors.
#pragma once

#include <fenv.h>

#include <accy/emulator/integers.hpp>

namespace accy::emulator {

enum Rounding : u32 { kNearest, kTowardZero, kDown, kUp };

namespace meaning {

template <typename V>
ACCY_LANE_INLINE V from_bits(auto bits) {
  return __builtin_bit_cast(V, bits);
}

ACCY_LANE_INLINE auto negate(auto a) { return -a; }
ACCY_LANE_INLINE auto divide(auto a, auto b) { return a / b; }
ACCY_LANE_INLINE auto multiply_add(auto a, auto b, auto c) { return fused(a, b, c); }

template <typename V>
ACCY_LANE_INLINE V absolute(V a) {
  return from_bits<V>(bits_of(a) & ~bits_of(-V{}));
}

// With a constant operand, GCC would make these a comparison and a blend.
#if defined(__AVX512F__)
ACCY_LANE_INLINE Vector<f32, 16> smaller(Vector<f32, 16> a, Vector<f32, 16> b) { return _mm512_min_ps(b, a); }
ACCY_LANE_INLINE Vector<f32, 16> larger(Vector<f32, 16> a, Vector<f32, 16> b) { return _mm512_max_ps(b, a); }
#elif defined(__AVX2__)
ACCY_LANE_INLINE Vector<f32, 8> smaller(Vector<f32, 8> a, Vector<f32, 8> b) { return _mm256_min_ps(b, a); }
ACCY_LANE_INLINE Vector<f32, 8> larger(Vector<f32, 8> a, Vector<f32, 8> b) { return _mm256_max_ps(b, a); }
#endif

// A number wins over a NaN, and -0 is less than +0.
template <typename V>
ACCY_LANE_INLINE V minimum(V a, V b) {
  const V ordered = a == b ? from_bits<V>(bits_of(a) | bits_of(b)) : smaller(a, b);
  return a == a ? ordered : b;  // NOLINT(misc-redundant-expression)
}

template <typename V>
ACCY_LANE_INLINE V maximum(V a, V b) {
  const V ordered = a == b ? from_bits<V>(bits_of(a) & bits_of(b)) : larger(a, b);
  return a == a ? ordered : b;  // NOLINT(misc-redundant-expression)
}

// A subnormal becomes a zero of its sign.
template <typename V>
ACCY_LANE_INLINE V flush(V a) {
  const auto bits = bits_of(a);
  if constexpr (!IsVector<V>) {
    // A branch keeps the test out of a chain of sums.
    if (__builtin_expect_with_probability(absolute(a) >= 0x1p-126F, 1, 0.999)) return a;
  }
  return from_bits<V>((bits & 0x7f800000U) == 0 ? bits & 0x80000000U : bits);
}

// To [0, 1], with 0 for a NaN.
template <typename V>
ACCY_LANE_INLINE V saturate(V a) {
  return smaller(larger(V{}, a), splat<V>(1));
}

// A GPU approximates these. They are at least as accurate here.
ACCY_LANE_INLINE f32 binary_logarithm(f32 a) { return __builtin_log2f(a); }
ACCY_LANE_INLINE f32 sine(f32 a) { return __builtin_sinf(a); }
ACCY_LANE_INLINE f32 cosine(f32 a) { return __builtin_cosf(a); }
ACCY_LANE_INLINE f32 hyperbolic_tangent(f32 a) { return __builtin_tanhf(a); }

// Within 2 ulp, as on a GPU, and 0 where the result would be subnormal.
template <typename V>
ACCY_LANE_INLINE V power_of_two(V a) {
  constexpr f32 kShifter = 0x1.8p23F;  // adding it rounds to an integer, which the low bits then hold
  const V x = smaller(a, splat<V>(128.0F));
  const V shifted = x + kShifter, fraction = x - (shifted - kShifter);
  // The coefficients are those of Cephes's exp2f.
  V sum = fused(splat<V>(1.5353362e-4F), fraction, splat<V>(1.3398874e-3F));
  sum = fused(sum, fraction, splat<V>(9.6184374e-3F));
  sum = fused(sum, fraction, splat<V>(5.5503325e-2F));
  sum = fused(sum, fraction, splat<V>(2.4022648e-1F));
  sum = fused(sum, fraction, splat<V>(6.9314720e-1F));
  sum = fused(sum, fraction, splat<V>(1.0F));
  const V power = from_bits<V>(bits_of(sum) + (bits_of(shifted) << 23));
  return a >= -126.0F ? power : larger(a, V{});
}

// What a + b lost when it was rounded to `sum`.
template <typename V>
ACCY_LANE_INLINE V rounding_error(V a, V b, V sum) {
  const V b_part = sum - a;
  return (a - (sum - b_part)) + (b - b_part);
}

// An inexact sum gets an odd last bit, so that rounding it again to a narrower type is as good as rounding once.
template <typename V>
ACCY_LANE_INLINE V add_to_odd(V a, V b) {
  const V sum = a + b, error = rounding_error(a, b, sum);
  const auto overshoots = (bits_of(error) ^ bits_of(sum)) >> (kBitsIn<V> - 1);
  return absolute(error) > 0 ? from_bits<V>((bits_of(sum) - overshoots) | 1) : sum;
}

// The other directions follow from this one by symmetry.
ACCY_LANE_INLINE f32 multiply_add_down(f32 a, f32 b, f32 c) {
  const f64 product = f64{a} * b, sum = product + c;
  const f64 cancelled = -(-product - c);  // -0, unless both are +0
  const auto nearest = static_cast<f32>(sum == 0 ? cancelled : sum);
  const bool is_above = (sum - nearest) + rounding_error<f64>(product, c, sum) < 0;
  const u32 step = as<s32>(nearest) < 0 ? 1 : ~0U;
  return as<f32>(as<u32>(nearest) + (is_above ? step : 0));
}

template <IsVector V>
[[gnu::noinline]] V multiply_add_down_by_lane(V a, V b, V c) {
  for (size_t i = 0; i < sizeof a / sizeof(f32); ++i) a[i] = multiply_add_down(a[i], b[i], c[i]);
  return a;
}

// expf() has one whose product is far smaller than c. The residual is then one more fused operation.
template <IsVector V>
ACCY_LANE_INLINE V multiply_add_down(V a, V b, V c) {
  const V nearest = fused(a, b, c), difference = c - nearest;
  constexpr Mask kAllLanes = (Mask{1} << sizeof a / sizeof(f32)) - 1;
  const bool is_difference_exact = mask_of_part(less(absolute(difference), absolute(c) * 0.5F)) == kAllLanes;
  if (!is_difference_exact) [[unlikely]] {
    return multiply_add_down_by_lane(a, b, c);
  }
  const auto step = as<s32>(c) >> 31 | 1;  // the result has the sign of c, which is mostly a constant
  return as<f32>(as<s32>(nearest) - (step & as<s32>(fused(a, b, difference)) >> 31));
}

#ifdef __AVX512F__
ACCY_LANE_INLINE Vector<f32, 16> multiply_add_down(Vector<f32, 16> a, Vector<f32, 16> b, Vector<f32, 16> c) {
  return _mm512_fmadd_round_ps(a, b, c, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
#endif

// The volatile copies keep the computation between the two changes of mode.
template <typename Result>
Result rounded(u32 rounding, f64 a, f64 b, f64 c, Result (*compute)(f64, f64, f64)) {
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  fesetround(kModes[rounding % 4]);
  const volatile f64 x = a, y = b, z = c;
  const volatile Result result = compute(x, y, z);
  fesetround(FE_TONEAREST);
  return result;
}

inline f64 multiply_add_down(f64 a, f64 b, f64 c) {
  return rounded<f64>(kDown, a, b, c, [](f64 x, f64 y, f64 z) { return fused(x, y, z); });
}

inline f64 divide_rounded(f64 a, f64 b, u64 rounding) {
  return rounded<f64>(rounding, a, b, 0, [](f64 x, f64 y, f64) { return x / y; });
}

inline f64 square_root_rounded(f64 a, u64 rounding) {
  return rounded<f64>(rounding, a, 0, 0, [](f64 x, f64, f64) { return square_root(x); });
}

inline f32 narrow_rounded(f64 a, u64 rounding) {
  return rounded<f32>(rounding, a, 0, 0, [](f64 x, f64, f64) { return static_cast<f32>(x); });
}

// Toward zero, and to the nearest end if the value lies outside. What a NaN gives depends on the types.
template <typename To, typename From>
ACCY_LANE_INLINE Like<To, From> to_integer(From a) {
  using Result = Like<To, From>;
  constexpr auto kTopBit = static_cast<To>(u64{1} << (kBitsIn<To> - 1));
  constexpr To kLeast = To(-1) < 0 ? kTopBit : 0, kGreatest = ~kLeast;
  constexpr To kForNan = kBitsIn<To> == 32 && kBitsIn<From> == 32 ? 0 : kTopBit;
  constexpr auto kLow = static_cast<f32>(kLeast), kPastHigh = static_cast<f32>(kGreatest);  // it rounds up
  const From inside = a < kPastHigh ? larger(a, splat<From>(kLow)) : From{};
  const Result number = a >= kPastHigh ? splat<Result>(kGreatest) : to<To>(inside);
  return a == a ? number : splat<Result>(kForNan);  // NOLINT(misc-redundant-expression)
}

ACCY_LANE_INLINE auto half_to_float(auto half) {
  using Bits = decltype(half);
  const Bits magnitude = (half & 0x7fffU) << 13;
  // A subnormal half is the difference of two normal floats.
  const Bits small = as<u32>(as<f32>(magnitude + (113U << 23)) - 0x1p-14F);
  const Bits normal = magnitude + (magnitude >= 31U << 23 ? splat<Bits>(224U << 23) : splat<Bits>(112U << 23));
  return as<f32>((magnitude < 1U << 23 ? small : normal) | (half & 0x8000U) << 16);
}

// To the nearest. Every NaN becomes 0x7fff.
ACCY_LANE_INLINE auto float_to_half(auto a) {
  using Bits = Like<u32, decltype(a)>;
  const Bits magnitude = as<u32>(a) & 0x7fffffffU;
  const Bits small = as<u32>(as<f32>(magnitude) + 0.5F) - as<u32>(0.5F);
  const Bits normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const Bits finite = magnitude < 113U << 23 ? small : smaller(normal, splat<Bits>(0x7c00U));
  return magnitude > 0x7f800000U ? splat<Bits>(0x7fffU) : finite | (as<u32>(a) >> 16 & 0x8000U);
}

ACCY_LANE_INLINE auto float_to_bfloat(auto a) {
  const auto bits = as<u32>(a);
  return (bits & 0x7fffffffU) > 0x7f800000U ? splat<decltype(bits + 0)>(0x7fffU)
                                            : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// As add_to_odd(), for a double that will be rounded again to 16 bits.
ACCY_LANE_INLINE f32 narrow_to_odd(f64 a) {
  const auto nearest = static_cast<f32>(a);
  if (!(a < nearest || a > nearest)) return nearest;
  return as<f32>((as<u32>(nearest) - (absolute(f64{nearest}) > absolute(a) ? 1 : 0)) | 1);
}

}  // namespace meaning
}  // namespace accy::emulator
