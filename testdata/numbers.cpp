#include "numbers.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace accy::data {
namespace {

constexpr std::uint16_t kHalfSign = 0x8000;
constexpr std::uint16_t kHalfInfinity = 0x7C00;
constexpr std::uint16_t kHalfNan = 0x7E00;

struct Format {
  long double unit_roundoff;
  long double smallest_subnormal;
  long double smallest_normal;
  long double largest;
};

template <typename T, typename Limits = std::numeric_limits<T>>
constexpr Format kFormat = {Limits::epsilon() / 2, Limits::denorm_min(), Limits::min(), Limits::max()};
constexpr Format kHalfFormat = {0x1p-11, 0x1p-24, 0x1p-14, 65504};
constexpr Format kBf16Format = {0x1p-8, 0x1p-133, 0x1p-126, 0x1.fep127};

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52); }

}  // namespace

double widened(f16 value) {
  const int exponent = value.bits >> 10 & 31;
  const int fraction = value.bits & 1023;
  double magnitude = exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * power_of_two(exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (value.bits & kHalfSign) != 0 ? -magnitude : magnitude;
}

f16 rounded_to_f16(double value) {
  if (std::isnan(value)) return {kHalfNan};
  const int sign = std::signbit(value) ? kHalfSign : 0;
  const double magnitude = std::fabs(value);
  if (magnitude >= 65536) return {static_cast<std::uint16_t>(sign | kHalfInfinity)};
  const int exponent = std::max(std::ilogb(magnitude), -14);
  // A significand that rounds up to 2048 carries into the exponent, and from the last one into infinity.
  const auto significand = static_cast<int>(std::rint(magnitude * power_of_two(10 - exponent)));
  return {static_cast<std::uint16_t>(sign | ((exponent + 14) * 1024 + significand))};
}

double widened(bf16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16); }

bf16 rounded_to_bf16(double value) {
  if (std::isfinite(value)) {
    const int last_place = std::max(std::ilogb(value), -126) - 7;
    value = std::ldexp(std::rint(std::ldexp(value, -last_place)), last_place);
  }
  return {static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16)};
}

bool Sum::admits(double result, std::size_t result_bytes, bool is_bf16, bool may_flush) const {
  if (std::isnan(total_)) return std::isnan(result);
  if (std::isinf(total_)) return result == total_;

  const Format& sums = result_bytes == sizeof(double) ? kFormat<double> : kFormat<float>;
  const long double underflow = may_flush ? 2 * sums.smallest_normal : sums.smallest_subnormal;
  long double bound = (terms_ + 1) * sums.unit_roundoff * magnitude_ + terms_ * underflow;
  const bool is_half = result_bytes == sizeof(f16);
  const Format& half = is_bf16 ? kBf16Format : kHalfFormat;
  if (is_half) bound += std::max(half.unit_roundoff * (std::fabs(total_) + bound), half.smallest_subnormal / 2);

  if (std::isinf(result)) return (result > 0 ? total_ : -total_) + bound > (is_half ? half : sums).largest;
  return std::fabs(result - total_) <= bound;
}

}  // namespace accy::data
