// Both jobs as a user of Random123 would write them, for a CPU loop or a CUDA kernel.
#pragma once

#include <Random123/threefry.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace accy::bench {

template <typename T>
R123_CUDA_DEVICE inline T plain_draw(std::uint32_t word) {
  if constexpr (std::is_same_v<T, float>) {
    const std::uint32_t bits = word >> 9 | 0x3F800000;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value - 1;
  } else {
    return static_cast<T>(word);
  }
}

template <typename T>
R123_CUDA_DEVICE inline T plain_fold(std::uint32_t index, std::uint32_t samples, threefry2x32_key_t key) {
  T total = 0;
  for (std::uint32_t sample = 0; sample < samples; ++sample) {
    const threefry2x32_ctr_t words = threefry2x32_R(20, {{index, sample}}, key);
    if constexpr (std::is_same_v<T, float>) {
      total = total + plain_draw<T>(words.v[0]) + plain_draw<T>(words.v[1]);
    } else {
      total ^= plain_draw<T>(words.v[0] ^ words.v[1]);
    }
  }
  return total;
}

}  // namespace accy::bench
