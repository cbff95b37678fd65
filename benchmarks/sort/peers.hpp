#pragma once

#include <cstddef>

namespace accy::bench {

// cub::DeviceRadixSort. With a null `workspace` it only returns its size.
template <typename K, bool HasValues>
std::size_t cub_sort(void* workspace, std::size_t bytes, K* sorted_keys, int* sorted_values, const K* keys,
                     const int* values, int count, int key_bits, void* stream);

}  // namespace accy::bench
