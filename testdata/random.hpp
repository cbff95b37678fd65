// Seeded inputs that are the same with every compiler and standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "numbers.hpp"

namespace accy::data {

// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  // From `low` to `high`, both included.
  std::int64_t integer(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }

  // In [low, high).
  double real(double low = 0, double high = 1) {
    return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53);
  }

  bool chance(double probability) { return real() < probability; }

  // Uniform values: as integer() for an integer type, else as real().
  template <typename T>
  std::vector<T> values(std::size_t count, double low, double high) {
    std::vector<T> result(count);
    for (T& value : result) {
      if constexpr (std::is_integral_v<T>) {
        value = static_cast<T>(integer(static_cast<std::int64_t>(low), static_cast<std::int64_t>(high)));
      } else {
        value = rounded<T>(real(low, high));
      }
    }
    return result;
  }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[bits() % left]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace accy::data
