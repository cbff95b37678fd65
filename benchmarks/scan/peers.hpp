#pragma once

#include <cstddef>

namespace accy::bench {

// cub::DeviceScan: inclusive for floats, exclusive for integers. With a null `workspace` they only return its size.
std::size_t cub_scan(void* workspace, std::size_t bytes, float* sums, const float* data, int count, void* stream);
std::size_t cub_scan(void* workspace, std::size_t bytes, unsigned* sums, const unsigned* data, int count, void* stream);

}  // namespace accy::bench
