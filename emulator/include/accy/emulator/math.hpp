// Floating-point functions, intrinsics and conversions.
#pragma once

#include <fenv.h>

#include <accy/emulator/language.hpp>

namespace accy::emulator {

// Computes operation(values...) in one of <fenv.h>'s rounding modes.
template <int Mode, typename Operation, typename... Values>
auto rounded(Operation operation, Values... values) {
  if constexpr (Mode == FE_TONEAREST) {
    return operation(values...);
  } else {
    // Volatile accesses keep the arithmetic between the two calls.
    const auto reread = [](auto value) {
      const volatile auto copy = value;
      return copy;
    };
    fesetround(Mode);
    const volatile auto result = operation(reread(values)...);
    fesetround(FE_TONEAREST);
    return result;
  }
}

// Converts as a GPU does: values out of range saturate, and NaN gives 0 from 32 bits to 32 bits or fewer, and else the
// value with only its top bit set.
template <typename Integer, int Mode, typename Real>
Integer to_integer(Real x) {
  constexpr bool kSigned = static_cast<Integer>(-1) < 0;
  constexpr auto kTopBit = static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1));
  constexpr Integer kLowest = kSigned ? kTopBit : 0;
  constexpr auto kHighest = static_cast<Integer>(~kLowest);
  if (__builtin_isnan(x)) return sizeof(Real) == 8 || sizeof(Integer) == 8 ? kTopBit : 0;
  double whole = x;
  if (Mode == FE_TONEAREST) whole = __builtin_rint(whole);
  if (Mode == FE_UPWARD) whole = __builtin_ceil(whole);
  if (Mode == FE_DOWNWARD) whole = __builtin_floor(whole);
  if (whole <= static_cast<double>(kLowest)) return kLowest;
  return whole >= static_cast<double>(kHighest) ? kHighest : static_cast<Integer>(whole);
}

// NaN loses, and -0 is below +0.
template <typename Real>
Real lesser(Real a, Real b) {
  return a < b || __builtin_isnan(b) || (a == b && __builtin_signbit(a)) ? a : b;
}
template <typename Real>
Real greater(Real a, Real b) {
  return a > b || __builtin_isnan(b) || (a == b && __builtin_signbit(b)) ? a : b;
}

// sin(pi x + quarter_turns pi / 2), exact at multiples of a half.
inline double sine_of_half_turns(double x, int quarter_turns) {
  int quadrant = 0;
  const double angle = M_PI * remquo(x, 0.5, &quadrant);
  quadrant += quarter_turns;
  const double value = (quadrant & 1) != 0 ? cos(angle) : sin(angle);
  return (quadrant & 2) != 0 ? 0 - value : value;
}

}  // namespace accy::emulator

inline float min(float a, float b) { return accy::emulator::lesser(a, b); }
inline float max(float a, float b) { return accy::emulator::greater(a, b); }
inline double min(double a, double b) { return accy::emulator::lesser(a, b); }
inline double max(double a, double b) { return accy::emulator::greater(a, b); }
inline double min(float a, double b) { return accy::emulator::lesser<double>(a, b); }
inline double max(float a, double b) { return accy::emulator::greater<double>(a, b); }
inline double min(double a, float b) { return accy::emulator::lesser<double>(a, b); }
inline double max(double a, float b) { return accy::emulator::greater<double>(a, b); }

// From here on, overloads are templates so that they give way to those of <cmath>, or of a newer C library.
#define ACCY_DOUBLE_AND_FLOAT(name, expression)              \
  template <typename = void>                                 \
  double name(double x) {                                    \
    return expression;                                       \
  }                                                          \
  template <typename = void>                                 \
  float name##f(float x) {                                   \
    return static_cast<float>(name(static_cast<double>(x))); \
  }
ACCY_DOUBLE_AND_FLOAT(rsqrt, 1 / sqrt(x))
ACCY_DOUBLE_AND_FLOAT(rcbrt, 1 / cbrt(x))
ACCY_DOUBLE_AND_FLOAT(sinpi, accy::emulator::sine_of_half_turns(x, 0))
ACCY_DOUBLE_AND_FLOAT(cospi, accy::emulator::sine_of_half_turns(x, 1))
ACCY_DOUBLE_AND_FLOAT(normcdf, erfc(-x* M_SQRT1_2) / 2)
#undef ACCY_DOUBLE_AND_FLOAT

template <accy::emulator::OneOf<float, double> T>
void sincospi(accy::emulator::Converted<T> x, T* sine, T* cosine) {
  *sine = static_cast<T>(sinpi(static_cast<double>(x)));
  *cosine = static_cast<T>(cospi(static_cast<double>(x)));
}
inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
inline double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
inline float norm3df(float x, float y, float z) { return static_cast<float>(norm3d(x, y, z)); }
inline double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
inline float rnorm3df(float x, float y, float z) { return static_cast<float>(rnorm3d(x, y, z)); }
inline double rhypot(double x, double y) { return 1 / hypot(x, y); }
inline float rhypotf(float x, float y) { return static_cast<float>(rhypot(x, y)); }
inline float fdividef(float x, float y) { return x / y; }

#define ACCY_FLOAT_OVERLOAD(name)                             \
  template <accy::emulator::OneOf<float> T, typename... Rest> \
  requires(!accy::emulator::OneOf<double, Rest...>) auto name(T x, Rest... rest) { return name##f(x, rest...); }
#define ACCY_FLOAT_OVERLOADS(a, b, c, d, e) \
  ACCY_FLOAT_OVERLOAD(a) ACCY_FLOAT_OVERLOAD(b) ACCY_FLOAT_OVERLOAD(c) ACCY_FLOAT_OVERLOAD(d) ACCY_FLOAT_OVERLOAD(e)
ACCY_FLOAT_OVERLOADS(sin, cos, tan, sincos, atan2)
ACCY_FLOAT_OVERLOADS(asin, acos, atan, sinpi, cospi)
ACCY_FLOAT_OVERLOADS(sinh, cosh, tanh, asinh, acosh)
ACCY_FLOAT_OVERLOADS(atanh, exp, exp2, exp10, expm1)
ACCY_FLOAT_OVERLOADS(log, log2, log10, log1p, logb)
ACCY_FLOAT_OVERLOADS(sqrt, rsqrt, cbrt, rcbrt, hypot)
ACCY_FLOAT_OVERLOADS(erf, erfc, lgamma, tgamma, normcdf)
ACCY_FLOAT_OVERLOADS(floor, ceil, trunc, round, rint)
ACCY_FLOAT_OVERLOADS(nearbyint, lrint, llrint, lround, llround)
ACCY_FLOAT_OVERLOADS(fabs, fmin, fmax, fdim, fma)
ACCY_FLOAT_OVERLOADS(fmod, remainder, remquo, modf, pow)
ACCY_FLOAT_OVERLOADS(copysign, nextafter, ldexp, frexp, scalbn)
#undef ACCY_FLOAT_OVERLOAD
#undef ACCY_FLOAT_OVERLOADS

template <accy::emulator::OneOf<long, long long, float, double> T>
T abs(T x) {
  return x <= 0 ? 0 - x : x;
}

#undef isnan
#undef isinf
#undef isfinite
#undef signbit
#define ACCY_CLASSIFY(name)                         \
  template <accy::emulator::OneOf<float, double> T> \
  bool name(T x) {                                  \
    return __builtin_##name(x);                     \
  }
ACCY_CLASSIFY(isnan)
ACCY_CLASSIFY(isinf)
ACCY_CLASSIFY(isfinite)
ACCY_CLASSIFY(signbit)
#undef ACCY_CLASSIFY

// The fast intrinsics are the accurate functions. They are macros because glibc declares these names for itself.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf
#define __powf powf
inline float __fdividef(float x, float y) { return x / y; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(static_cast<long long>(high) << 32 | static_cast<unsigned>(low));
}

// Each of these comes in four rounding modes. As templates, they cost little to compile until they are used.
#define ACCY_IN_EACH_MODE(define, name, ...)                                                 \
  define(name##_rn, FE_TONEAREST, __VA_ARGS__) define(name##_rz, FE_TOWARDZERO, __VA_ARGS__) \
      define(name##_ru, FE_UPWARD, __VA_ARGS__) define(name##_rd, FE_DOWNWARD, __VA_ARGS__)
#define ACCY_ROUNDED(name, mode, Result, parameters, operation, ...)                                             \
  template <int Mode = (mode)>                                                                                   \
  Result name parameters {                                                                                       \
    return accy::emulator::rounded<Mode>([](auto... v) { return static_cast<Result>(operation); }, __VA_ARGS__); \
  }
#define ACCY_SATURATED(name, mode, Integer, Real)        \
  template <int Mode = (mode)>                           \
  Integer name(Real x) {                                 \
    return accy::emulator::to_integer<Integer, Mode>(x); \
  }
#define ACCY_ARITHMETIC(prefix, fma_name, T)                                   \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, prefix##add, T, (T x, T y), (... + v), x, y) \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, prefix##sub, T, (T x, T y), (... - v), x, y) \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, prefix##mul, T, (T x, T y), (... * v), x, y) \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, prefix##div, T, (T x, T y), (... / v), x, y) \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, prefix##rcp, T, (T x), (1 / ... / v), x)     \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, prefix##sqrt, T, (T x), sqrt(v...), x)       \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, fma_name, T, (T x, T y, T z), fma(v...), x, y, z)
#define ACCY_CONVERSIONS(name, Integer)                                              \
  ACCY_IN_EACH_MODE(ACCY_SATURATED, __float2##name, Integer, float)                  \
  ACCY_IN_EACH_MODE(ACCY_SATURATED, __double2##name, Integer, double)                \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, __##name##2float, float, (Integer x), (v, ...), x) \
  ACCY_IN_EACH_MODE(ACCY_ROUNDED, __##name##2double, double, (Integer x), (v, ...), x)
ACCY_ARITHMETIC(__f, __fmaf, float)
ACCY_ARITHMETIC(__d, __fma, double)
ACCY_CONVERSIONS(int, int)
ACCY_CONVERSIONS(uint, unsigned)
ACCY_CONVERSIONS(ll, long long)
ACCY_CONVERSIONS(ull, unsigned long long)
ACCY_IN_EACH_MODE(ACCY_ROUNDED, __double2float, float, (double x), (v, ...), x)
#undef ACCY_ROUNDED
#undef ACCY_SATURATED
#undef ACCY_ARITHMETIC
#undef ACCY_CONVERSIONS
