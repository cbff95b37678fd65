// A serial histogram, and values to feed it. The benchmarks use both too.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <vector>

#include "testdata/random.hpp"

namespace accy::data {

template <typename Real>
struct AxisOf {
  std::uint32_t bins;
  Real lo;
  Real width;

  Real at(double position) const { return static_cast<Real>(lo + position * width); }
  Real hi() const { return edge(bins); }

  // The exact lo + index * width, rounded once.
  Real edge(std::uint32_t index) const {
    if (std::is_same_v<Real, double> || index <= 1 << 24) return std::fma(static_cast<Real>(index), width, lo);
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
  std::uint32_t bin_of(Real value) const {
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

using Axis = AxisOf<float>;

// That of values of type T.
template <typename T>
using AxisFor = AxisOf<std::conditional_t<std::is_same_v<T, float>, float, double>>;

template <typename T>
std::vector<std::int32_t> serial_histogram(const std::vector<T>& values, const AxisFor<T>& axis,
                                           bool includes_last_edge = false) {
  std::vector<std::int32_t> counts(axis.bins);
  const auto hi = axis.hi();
  for (const T value : values) {
    if (value >= axis.lo && value < hi) ++counts[axis.bin_of(value)];
    if (includes_last_edge && value == hi) ++counts.back();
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

// An integer type takes the whole number below, within its range.
template <typename T>
T value_near(double value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    value = std::isnan(value) ? 0 : std::clamp<double>(std::floor(value), Limits::min(), Limits::max());
  }
  return static_cast<T>(value);
}

template <typename T = float>
std::vector<T> spread_values(Random& random, std::size_t count, const AxisFor<T>& axis, Spread spread) {
  std::vector<T> values(count);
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
    values[i] = value_near<T>(axis.at(share * axis.bins));
  }
  return values;
}

}  // namespace accy::data
