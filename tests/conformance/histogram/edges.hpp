// Axes and values that test how a histogram rounds.
#pragma once

#include "reference.hpp"

namespace accy::data {

// Up to 2^bin_bits bins. The width is of any size, and often has few bits, so that edges tie. The first edge lies at
// zero, near it, within the range's length of it, or so far out that edges merge.
template <typename Real = float>
AxisOf<Real> hostile_axis(Random& random, int bin_bits) {
  using Limits = std::numeric_limits<Real>;
  for (;;) {
    const auto bins = static_cast<std::uint32_t>(std::exp2(random.real(0, bin_bits)));
    const double digits = random.chance(0.3) ? static_cast<double>(random.integer(1, 9)) : random.real(1, 2);
    const auto exponent = random.integer(Limits::min_exponent - Limits::digits, Limits::max_exponent - 1);
    const auto width = static_cast<Real>(std::ldexp(digits, static_cast<int>(exponent)));
    const double widths[] = {0, std::exp2(random.real(-80, 0)), random.real(0, 2) * bins,
                             std::round(random.real() * bins), std::exp2(Limits::digits + random.real(-9, 16))};
    const auto lo = static_cast<Real>(widths[random.bits() % 5] * (random.chance(0.5) ? width : -width));
    const AxisOf<Real> axis{bins, lo, width};
    if (std::isfinite(axis.at(bins)) && std::isfinite(AxisOf<Real>{bins, 0, width}.at(bins))) return axis;
  }
}

// The floats around some edges and around zero, and the special ones.
template <typename Real>
std::vector<Real> values_around_edges(Random& random, const AxisOf<Real>& axis) {
  using Limits = std::numeric_limits<Real>;
  constexpr Real kInfinity = Limits::infinity();
  std::vector<Real> values = {Limits::quiet_NaN(), -Limits::quiet_NaN(), kInfinity, -kInfinity,
                              Limits::max(),       Limits::lowest(),     -0.0f};
  std::vector<Real> centres = {0, axis.at(-1), axis.lo, axis.edge(axis.bins - 1), axis.hi(), axis.at(axis.bins + 1.0)};
  for (int i = 0; i < 24; ++i) centres.push_back(axis.edge(static_cast<std::uint32_t>(random.integer(1, axis.bins))));
  for (Real value : centres) {
    for (int step = 0; step < 3; ++step) value = std::nextafter(value, -kInfinity);
    for (int step = 0; step < 7; ++step, value = std::nextafter(value, kInfinity)) values.push_back(value);
  }
  return values;
}

}  // namespace accy::data
