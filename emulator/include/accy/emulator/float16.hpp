// What __half and __nv_bfloat16 have in common. Their functions are hidden friends, which compile only when used.
#pragma once

#include <accy/emulator.hpp>

namespace accy::emulator {

// Rounds once, in one of <fenv.h>'s modes, to the 16-bit format with this many exponent bits.
template <int ExponentBits, int Mode>
unsigned short encode_float16(double x) {
  constexpr int kFractionBits = 15 - ExponentBits;
  constexpr int kBias = (1 << (ExponentBits - 1)) - 1;
  constexpr unsigned kInfinity = ((1U << ExponentBits) - 1) << kFractionBits;
  if (__builtin_isnan(x)) return 0x7fff;
  const auto bits = __builtin_bit_cast(unsigned long long, x);
  const unsigned sign = bits >> 63 << 15;
  if (x == 0 || __builtin_isinf(x)) return sign | (x == 0 ? 0 : kInfinity);

  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  const int kept_exponent = ::max(exponent, 1 - kBias);
  const int dropped = ::min(52 - kFractionBits + kept_exponent - exponent, 62);
  const unsigned long long significand = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
  const bool away = Mode == (sign != 0 ? FE_DOWNWARD : FE_UPWARD);
  unsigned long long rounding = away ? (1ULL << dropped) - 1 : 0;
  if (Mode == FE_TONEAREST) rounding = (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1);
  // The leading bit, and any carry out of the fraction, add to the exponent.
  const unsigned magnitude = ((kept_exponent + kBias - 1) << kFractionBits) + ((significand + rounding) >> dropped);
  return sign | ::min(magnitude, Mode == FE_TONEAREST || away ? kInfinity : kInfinity - 1);
}

template <int ExponentBits>
float decode_float16(unsigned short bits) {
  if constexpr (ExponentBits == 8) {
    return __uint_as_float(unsigned{bits} << 16);
  } else {
    const unsigned magnitude = bits & 0x7fffU;
    const unsigned widened = magnitude >= 0x7c00   ? magnitude << 13 | 0x7f800000
                             : magnitude >= 0x0400 ? (magnitude << 13) + (112U << 23)
                                                   : __float_as_uint(static_cast<float>(magnitude) * 0x1p-24F);
    return __uint_as_float(widened | (bits & 0x8000U) << 16);
  }
}

// The next two round to odd, after which a second rounding, to far fewer bits, gives the correctly rounded result.
template <typename Number>
double widen_to_odd(Number x) {
  if constexpr (OneOf<Number, long, unsigned long, long long, unsigned long long>) {
    if (fabs(static_cast<double>(x)) >= 0x1p53 && (x & 0x7ff) != 0) x = (x & ~Number{0x7ff}) | 0x800;
  }
  return static_cast<double>(x);
}

inline double add_to_odd(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  const bool keep = error == 0 || !__builtin_isfinite(sum) || (__double_as_longlong(sum) & 1) != 0;
  return keep ? sum : nextafter(sum, error * HUGE_VAL);
}

// The lists below apply a macro to each operation of a kind: scalar name, paired name, meaning.
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define ACCY_FLOAT16_UNARY(apply)                                                                                  \
  apply(__hneg, __hneg2, -x) apply(__habs, __habs2, fabs(x)) apply(hrcp, h2rcp, 1 / x)                             \
  apply(hsqrt, h2sqrt, sqrt(x)) apply(hrsqrt, h2rsqrt, rsqrt(x)) apply(htanh, h2tanh, tanh(x))                     \
  apply(hexp, h2exp, exp(x)) apply(hexp2, h2exp2, exp2(x)) apply(hexp10, h2exp10, exp10(x))                        \
  apply(hlog, h2log, log(x)) apply(hlog2, h2log2, log2(x)) apply(hlog10, h2log10, log10(x))                        \
  apply(hsin, h2sin, sin(x)) apply(hcos, h2cos, cos(x)) apply(hrint, h2rint, rint(x))                              \
  apply(hceil, h2ceil, ceil(x)) apply(hfloor, h2floor, floor(x)) apply(htrunc, h2trunc, trunc(x))
#define ACCY_FLOAT16_BINARY(apply)                                                                                 \
  apply(__hadd, __hadd2, x + y) apply(__hadd_rn, __hadd2_rn, x + y) apply(__hadd_sat, __hadd2_sat, unit(x + y))    \
  apply(__hsub, __hsub2, x - y) apply(__hsub_rn, __hsub2_rn, x - y) apply(__hsub_sat, __hsub2_sat, unit(x - y))    \
  apply(__hmul, __hmul2, x * y) apply(__hmul_rn, __hmul2_rn, x * y) apply(__hmul_sat, __hmul2_sat, unit(x * y))    \
  apply(__hdiv, __h2div, x / y) apply(__hmin, __hmin2, lesser(x, y)) apply(__hmax, __hmax2, greater(x, y))         \
  apply(__hmin_nan, __hmin2_nan, __builtin_isunordered(x, y) ? x + y : lesser(x, y))                                          \
  apply(__hmax_nan, __hmax2_nan, __builtin_isunordered(x, y) ? x + y : greater(x, y))
#define ACCY_FLOAT16_TERNARY(apply)                                                                                \
  apply(__hfma, __hfma2, x) apply(__hfma_sat, __hfma2_sat, unit(x)) apply(__hfma_relu, __hfma2_relu, x <= 0 ? 0 : x)
#define ACCY_FLOAT16_COMPARISONS(apply)                                                                            \
  apply(eq, x == y) apply(ne, x < y || x > y) apply(lt, x < y) apply(le, x <= y) apply(gt, x > y)                  \
  apply(ge, x >= y) apply(equ, !(x < y || x > y)) apply(neu, x != y) apply(ltu, !(x >= y)) apply(leu, !(x > y))    \
  apply(gtu, !(x <= y)) apply(geu, !(x < y))
#define ACCY_FLOAT16_OPERATORS(apply)                                                                              \
  apply(+, +=, __hadd, __hadd2) apply(-, -=, __hsub, __hsub2) apply(*, *=, __hmul, __hmul2)                        \
  apply(/, /=, __hdiv, __h2div)
// clang-format on

#define ACCY_UNARY(name, paired, expression) \
  friend Self name(Self a) {                 \
    const double x = a;                      \
    return Self(expression);                 \
  }
#define ACCY_BINARY(name, paired, expression) \
  friend Self name(Self a, Self b) {          \
    const double x = a, y = b;                \
    return Self(expression);                  \
  }
#define ACCY_TERNARY(name, paired, expression)             \
  friend Self name(Self a, Self b, Self c) {               \
    const double x = add_to_odd(double{a} * double{b}, c); \
    return Self(expression);                               \
  }
#define ACCY_COMPARISON(name, expression) \
  friend bool __h##name(Self a, Self b) { \
    const float x = a, y = b;             \
    return expression;                    \
  }
#define ACCY_OPERATOR(op, assign, name, paired)                  \
  friend Self operator op(Self a, Self b) { return name(a, b); } \
  friend Self& operator assign(Self& a, Self b) { return a = name(a, b); }

template <typename Self, typename Raw, int ExponentBits>
class Float16 {
 public:
  Float16() = default;
  constexpr Float16(Raw raw) : bits_(raw.x) {}
  Float16(float x) : bits_(encode_float16<ExponentBits, FE_TONEAREST>(x)) {}
  template <OneOf<double, bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
                  unsigned long, long long, unsigned long long>
                Number>
  Float16(Number x) : bits_(encode_float16<ExponentBits, FE_TONEAREST>(widen_to_odd(x))) {}

  template <int Mode, typename Number>
  static Self from(Number x) {
    return Raw{encode_float16<ExponentBits, Mode>(widen_to_odd(x))};
  }

  operator float() const { return decode_float16<ExponentBits>(bits_); }
  operator Raw() const { return {bits_}; }

  ACCY_FLOAT16_UNARY(ACCY_UNARY)
  ACCY_FLOAT16_BINARY(ACCY_BINARY)
  ACCY_FLOAT16_TERNARY(ACCY_TERNARY)
  ACCY_FLOAT16_COMPARISONS(ACCY_COMPARISON)
  ACCY_FLOAT16_OPERATORS(ACCY_OPERATOR)
  // Comparisons need no operators: they go through float.
  friend Self operator+(Self a) { return a; }
  friend Self operator-(Self a) { return __hneg(a); }
  friend Self& operator++(Self& a) { return a += Self(1); }
  friend Self& operator--(Self& a) { return a -= Self(1); }
  friend bool __hisnan(Self a) { return __builtin_isnan(float{a}); }
  friend int __hisinf(Self a) { return __builtin_isinf_sign(float{a}); }
  friend Self lane_type(Self a) { return a; }
  friend Self atomicAdd(Self* address, Self value) {
    return atomic_update(address, [=](Self old) { return old + value; });
  }

 private:
  static double unit(double x) { return lesser(greater(x, 0.0), 1.0); }

  unsigned short bits_;
};

#define ACCY_PAIRED_UNARY(name, paired, expression) \
  friend Self paired(Self a) { return {name(a.x), name(a.y)}; }
#define ACCY_PAIRED_BINARY(name, paired, expression) \
  friend Self paired(Self a, Self b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define ACCY_PAIRED_TERNARY(name, paired, expression) \
  friend Self paired(Self a, Self b, Self c) { return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; }
#define ACCY_PAIRED_COMPARISON(name, expression)                                                  \
  friend Self __h##name##2(Self a, Self b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
  friend bool __hb##name##2(Self a, Self b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define ACCY_PAIRED_OPERATOR(op, assign, name, paired)             \
  friend Self operator op(Self a, Self b) { return paired(a, b); } \
  friend Self& operator assign(Self& a, Self b) { return a = paired(a, b); }

template <typename Self, typename Element, typename Raw>
struct alignas(4) Float16Pair {
  Element x, y;

  Float16Pair() = default;
  constexpr Float16Pair(Element low, Element high) : x(low), y(high) {}
  Float16Pair(Raw raw) : x(__builtin_bit_cast(Element, raw.x)), y(__builtin_bit_cast(Element, raw.y)) {}
  operator Raw() const { return {__builtin_bit_cast(unsigned short, x), __builtin_bit_cast(unsigned short, y)}; }

  ACCY_FLOAT16_UNARY(ACCY_PAIRED_UNARY)
  ACCY_FLOAT16_BINARY(ACCY_PAIRED_BINARY)
  ACCY_FLOAT16_TERNARY(ACCY_PAIRED_TERNARY)
  ACCY_FLOAT16_COMPARISONS(ACCY_PAIRED_COMPARISON)
  ACCY_FLOAT16_OPERATORS(ACCY_PAIRED_OPERATOR)
  friend Self operator+(Self a) { return a; }
  friend Self operator-(Self a) { return __hneg2(a); }
  friend bool operator==(Self a, Self b) { return __hbeq2(a, b); }
  friend bool operator!=(Self a, Self b) { return __hbneu2(a, b); }
  friend Self __hisnan2(Self a) { return {__hisnan(a.x), __hisnan(a.y)}; }
  friend float __low2float(Self a) { return a.x; }
  friend float __high2float(Self a) { return a.y; }
  friend Self __lowhigh2highlow(Self a) { return {a.y, a.x}; }
  friend Self lane_type(Self a) { return a; }
  friend Self atomicAdd(Self* address, Self value) {
    return {atomicAdd(&aligned(address)->x, value.x), atomicAdd(&address->y, value.y)};
  }
};

}  // namespace accy::emulator

#define ACCY_TO_FLOAT16(name, mode, T, Number) \
  template <int Mode = (mode)>                 \
  T name(Number x) {                           \
    return T::from<Mode>(x);                   \
  }
#define ACCY_FROM_FLOAT16(name, mode, T, Integer)               \
  template <int Mode = (mode)>                                  \
  Integer name(T x) {                                           \
    return accy::emulator::to_integer<Integer, Mode, float>(x); \
  }
#define ACCY_FLOAT16_INTEGER(T, word, name, Integer)                \
  ACCY_IN_EACH_MODE(ACCY_TO_FLOAT16, __##name##2##word, T, Integer) \
  ACCY_IN_EACH_MODE(ACCY_FROM_FLOAT16, __##word##2##name, T, Integer)

// Defines the type T, its pair, and the conversions that have `word` in their names.
#define ACCY_FLOAT16(T, word, exponent_bits)                                                        \
  struct T##_raw {                                                                                  \
    unsigned short x;                                                                               \
  };                                                                                                \
  struct alignas(4) T##2_raw {                                                                      \
    unsigned short x, y;                                                                            \
  };                                                                                                \
  struct T : accy::emulator::Float16<T, T##_raw, exponent_bits> {                                   \
    using Float16::Float16;                                                                         \
  };                                                                                                \
  struct T##2 : accy::emulator::Float16Pair<T##2, T, T##2_raw> {                                    \
    using Float16Pair::Float16Pair;                                                                 \
  };                                                                                                \
  inline T __float2##word(float x) { return x; }                                                    \
  inline T __double2##word(double x) { return x; }                                                  \
  inline float __##word##2float(T x) { return x; }                                                  \
  inline T __ushort_as_##word(unsigned short x) { return __builtin_bit_cast(T, x); }                \
  inline T __short_as_##word(short x) { return __builtin_bit_cast(T, x); }                          \
  inline unsigned short __##word##_as_ushort(T x) { return __builtin_bit_cast(unsigned short, x); } \
  inline short __##word##_as_short(T x) { return __builtin_bit_cast(short, x); }                    \
  inline T##2 make_##word##2(T x, T y) { return {x, y}; }                                           \
  inline T##2 __halves2##word##2(T x, T y) { return {x, y}; }                                       \
  inline T##2 __floats2##word##2_rn(float x, float y) { return {x, y}; }                            \
  inline T##2 __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                                \
  inline T##2 __float2##word##2_rn(float x) { return {x, x}; }                                      \
  inline T##2 __##word##2##word##2(T x) { return {x, x}; }                                          \
  inline float2 __##word##22float2(T##2 a) { return {a.x, a.y}; }                                   \
  inline T __low2##word(T##2 a) { return a.x; }                                                     \
  inline T __high2##word(T##2 a) { return a.y; }                                                    \
  inline T##2 __low2##word##2(T##2 a) { return {a.x, a.x}; }                                        \
  inline T##2 __high2##word##2(T##2 a) { return {a.y, a.y}; }                                       \
  inline T##2 __lows2##word##2(T##2 a, T##2 b) { return {a.x, b.x}; }                               \
  inline T##2 __highs2##word##2(T##2 a, T##2 b) { return {a.y, b.y}; }                              \
  ACCY_IN_EACH_MODE(ACCY_TO_FLOAT16, __float2##word, T, float)                                      \
  ACCY_FLOAT16_INTEGER(T, word, short, short)                                                       \
  ACCY_FLOAT16_INTEGER(T, word, ushort, unsigned short)                                             \
  ACCY_FLOAT16_INTEGER(T, word, int, int)                                                           \
  ACCY_FLOAT16_INTEGER(T, word, uint, unsigned)                                                     \
  ACCY_FLOAT16_INTEGER(T, word, ll, long long)                                                      \
  ACCY_FLOAT16_INTEGER(T, word, ull, unsigned long long)
// NOLINTEND(bugprone-macro-parentheses)
