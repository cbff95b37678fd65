#pragma once

#include <cstddef>

namespace accy::bench {

// cub::DeviceRadixSort::SortPairs. With a null `workspace` it only returns its size.
std::size_t cub_sort(void* workspace, std::size_t bytes, unsigned* sorted_keys, int* sorted_values,
                     const unsigned* keys, const int* values, int count, int key_bits, void* stream);

}  // namespace accy::bench
