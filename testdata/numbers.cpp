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

bool Sum::admits(double result, std::size_t result_bytes, bool may_flush) const {
  if (std::isnan(total_)) return std::isnan(result);
  if (std::isinf(total_)) return result == total_;

  const Format& sums = result_bytes == sizeof(double) ? kFormat<double> : kFormat<float>;
  const long double underflow = may_flush ? 2 * sums.smallest_normal : sums.smallest_subnormal;
  long double bound = (terms_ + 1) * sums.unit_roundoff * magnitude_ + terms_ * underflow;
  const bool is_half = result_bytes == sizeof(f16);
  if (is_half)
    bound += std::max(kHalfFormat.unit_roundoff * (std::fabs(total_) + bound), kHalfFormat.smallest_subnormal / 2);

  if (std::isinf(result)) return (result > 0 ? total_ : -total_) + bound > (is_half ? kHalfFormat : sums).largest;
  return std::fabs(result - total_) <= bound;
}

}  // namespace accy::data
