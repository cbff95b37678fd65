// Threefry-2x32 as a plain loop, and the two families on top of it. The benchmarks use them too.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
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

}  // namespace accy::data
