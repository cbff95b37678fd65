// Axes and values that test how a histogram rounds.
#pragma once

#include "reference.hpp"

namespace accy::data {

// Up to 2^bin_bits bins. The width is of any size, and often has few bits, so that edges tie. The first edge lies at
// zero, near it, within the range's length of it, or so far out that edges merge.
inline Axis hostile_axis(Random& random, int bin_bits) {
  for (;;) {
    const auto bins = static_cast<std::uint32_t>(std::exp2(random.real(0, bin_bits)));
    const double digits = random.chance(0.3) ? static_cast<double>(random.integer(1, 9)) : random.real(1, 2);
    const auto width = static_cast<float>(std::ldexp(digits, static_cast<int>(random.integer(-149, 127))));
    const double widths[] = {0, std::exp2(random.real(-80, 0)), random.real(0, 2) * bins,
                             std::round(random.real() * bins), std::exp2(random.real(15, 40))};
    const auto lo = static_cast<float>(widths[random.bits() % 5] * (random.chance(0.5) ? width : -width));
    const Axis axis{bins, lo, width};
    if (std::isfinite(axis.at(bins)) && std::isfinite(Axis{bins, 0, width}.at(bins))) return axis;
  }
}

// The floats around some edges and around zero, and the special ones.
inline std::vector<float> values_around_edges(Random& random, const Axis& axis) {
  using Limits = std::numeric_limits<float>;
  constexpr float kInfinity = Limits::infinity();
  std::vector<float> values = {Limits::quiet_NaN(), -Limits::quiet_NaN(), kInfinity, -kInfinity,
                               Limits::max(),       Limits::lowest(),     -0.0f};
  std::vector<float> centres = {0, axis.at(-1), axis.lo, axis.edge(axis.bins - 1), axis.hi(), axis.at(axis.bins + 1.0)};
  for (int i = 0; i < 24; ++i) centres.push_back(axis.edge(static_cast<std::uint32_t>(random.integer(1, axis.bins))));
  for (float value : centres) {
    for (int step = 0; step < 3; ++step) value = std::nextafter(value, -kInfinity);
    for (int step = 0; step < 7; ++step, value = std::nextafter(value, kInfinity)) values.push_back(value);
  }
  return values;
}

}  // namespace accy::data
