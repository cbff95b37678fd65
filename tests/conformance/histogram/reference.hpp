// A serial histogram, and values to feed it. The benchmarks use both too.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "common/random.hpp"

namespace accy::data {

struct Axis {
  std::uint32_t bins;
  float lo;
  float width;

  float at(double position) const { return static_cast<float>(lo + position * width); }
  float hi() const { return at(bins); }
};

inline std::vector<std::int32_t> serial_histogram(const std::vector<float>& values, const Axis& axis) {
  std::vector<std::int32_t> counts(axis.bins);
  const float hi = axis.hi();
  for (const float value : values) {
    const double quotient = (value - axis.lo) / axis.width;
    if (value >= axis.lo && (quotient < axis.bins || value < hi)) {
      ++counts[static_cast<std::size_t>(std::min(quotient, axis.bins - 1.0))];
    }
  }
  return counts;
}

// Bins that just hold `values`, which must not all be equal.
inline Axis axis_around(const std::vector<float>& values, std::uint32_t bins) {
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return {bins, *low, (*high - *low) * 1.001f / static_cast<float>(bins)};
}

enum class Spread {
  kUniform,
  kPowerLaw,  // about half of the values in the first hundred-thousandth of the range
  kOneBin,    // nine in ten are the same value
  kSorted,
  kWide,  // two in three lie outside the bins
};

inline std::vector<float> spread_values(Random& random, std::size_t count, const Axis& axis, Spread spread) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    double share = random.real();
    switch (spread) {
      case Spread::kUniform: break;
      case Spread::kPowerLaw:
        for (int squarings = 0; squarings < 4; ++squarings) share *= share;
        break;
      case Spread::kOneBin: share = share < 0.1 ? share * 10 : 0.7071004; break;
      case Spread::kSorted: share = static_cast<double>(i) / static_cast<double>(count); break;
      case Spread::kWide: share = 3 * share - 1; break;
    }
    values[i] = axis.at(share * axis.bins);
  }
  return values;
}

}  // namespace accy::data
