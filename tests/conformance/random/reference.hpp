// Threefry-2x32 as a plain loop, and the two families on top of it. The benchmarks use them too.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>

namespace accy::data {

using WordPair = std::array<std::uint32_t, 2>;

inline WordPair serial_threefry(WordPair counter, WordPair key, int rounds) {
  const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::uint32_t schedule[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  std::uint32_t a = counter[0] + key[0];
  std::uint32_t b = counter[1] + key[1];
  for (int done = 1; done <= rounds; ++done) {
    a += b;
    b = std::rotl(b, rotations[(done - 1) % 8]) ^ a;
    if (done % 4 == 0) {
      a += schedule[done / 4 % 3];
      b += schedule[(done / 4 + 1) % 3] + done / 4;
    }
  }
  return {a, b};
}

inline float unit_float(std::uint32_t word) { return static_cast<float>(word >> 9) * 0x1p-23f; }

template <typename T>
T serial_fold(std::uint32_t index, std::uint32_t samples, WordPair key, int rounds) {
  T total = 0;
  for (std::uint32_t sample = 0; sample < samples; ++sample) {
    for (const std::uint32_t word : serial_threefry({index, sample}, key, rounds)) {
      if constexpr (std::is_same_v<T, float>) {
        total += unit_float(word);
      } else {
        total ^= static_cast<T>(word);
      }
    }
  }
  return total;
}

inline WordPair halves(std::uint64_t value) {
  return {static_cast<std::uint32_t>(value), static_cast<std::uint32_t>(value >> 32)};
}

template <typename T>
T serial_element(std::uint64_t seed, std::uint64_t position, int rounds) {
  const std::uint32_t word = serial_threefry(halves(position / 2), halves(seed), rounds)[position % 2];
  return std::is_same_v<T, float> ? static_cast<T>(unit_float(word)) : static_cast<T>(word);
}

// The element as the family's description defines it, in f64.
class SerialNormal {
 public:
  SerialNormal(std::uint64_t seed, std::uint64_t position, int rounds = 20) {
    const auto [a, b] = serial_threefry(halves(position / 2), halves(seed), rounds);
    const double t = static_cast<std::int32_t>(a) + (b % (1 << 23) + 0.5) * 0x1p-23;
    const double angle = std::numbers::pi * static_cast<std::int32_t>(b) * 0x1p-32;
    radius_ = std::sqrt(-2 * std::log(std::fabs(t) * 0x1p-31));
    value_ = std::copysign(radius_, t) * (position % 2 == 0 ? std::cos(angle) : std::sin(angle));
  }

  double value() const { return value_; }

  // Rounding t to f32 moves the radius's square by about 1e-7, which matters where the radius is small.
  bool admits(float element) const {
    return std::fabs(element - value_) <= 5e-7 * radius_ + 2e-7 / std::fmax(radius_, 4e-4);
  }

 private:
  double radius_;
  double value_;
};

}  // namespace accy::data
