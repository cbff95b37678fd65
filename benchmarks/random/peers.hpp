#pragma once

#include <cstddef>
#include <cstdint>

namespace accy::bench {

// Random123 with one thread per output. T is float or int.
template <typename T>
void random123_fold(T* dst, std::uint32_t count, std::uint32_t samples, std::uint32_t seed_lo, std::uint32_t seed_hi,
                    void* stream);

// The rotations and XORs of 20 rounds for each sample, and nothing else: the roof of the integer pipe.
void rotate_and_xor(void* dst, std::uint32_t count, std::uint32_t samples, void* stream);

// Reduces `count` runs of `length` values with CUB: sums of floats, XORs of ints. `length` is even.
template <typename T>
void cub_fold(T* dst, const T* values, int count, int length, void* stream);

}  // namespace accy::bench
