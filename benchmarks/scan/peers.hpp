#pragma once

#include <cstddef>

namespace accy::bench {

// cub::DeviceScan: inclusive for floats, exclusive for integers. With a null `workspace` it only returns its size.
template <typename T>
std::size_t cub_scan(void* workspace, std::size_t bytes, T* sums, const T* data, int count, void* stream);

}  // namespace accy::bench
