// A serial histogram, and values to feed it. The benchmarks use both too.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "testdata/random.hpp"

namespace accy::data {

struct Axis {
  std::uint32_t bins;
  float lo;
  float width;

  float at(double position) const { return static_cast<float>(lo + position * width); }
  float hi() const { return edge(bins); }

  // The exact lo + index * width, rounded once.
  float edge(std::uint32_t index) const {
    if (index <= 1 << 24) return std::fma(static_cast<float>(index), width, lo);
    static_assert(std::numeric_limits<long double>::digits >= 32 + 24, "the product must be exact");
    const long double product = static_cast<long double>(index) * width;
    const long double sum = product + lo;
    const long double lost = product > std::fabs(lo) ? lo - (sum - product) : product - (sum - lo);
    // What the sum lost matters only if it ended halfway between two floats.
    const auto nearest = static_cast<float>(sum);
    const float other = std::nextafter(nearest, lost > 0 ? HUGE_VALF : -HUGE_VALF);
    return lost != 0 && sum - nearest == other - sum ? other : nearest;
  }

  // For lo <= value < hi(): the last bin whose edge is not above the value.
  std::uint32_t bin_of(float value) const {
    const auto guess = static_cast<std::uint32_t>(std::min((double{value} - lo) / width, bins - 1.0));
    if (edge(guess) <= value && value < edge(guess + 1)) return guess;
    std::uint32_t reached = 0;
    for (std::uint32_t above = bins; above - reached > 1;) {
      const std::uint32_t middle = std::midpoint(reached, above);
      (edge(middle) <= value ? reached : above) = middle;
    }
    return reached;
  }
};

inline std::vector<std::int32_t> serial_histogram(const std::vector<float>& values, const Axis& axis) {
  std::vector<std::int32_t> counts(axis.bins);
  const float hi = axis.hi();
  for (const float value : values) {
    if (value >= axis.lo && value < hi) ++counts[axis.bin_of(value)];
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
