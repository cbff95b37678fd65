#pragma once

#include <cstddef>
#include <cstdint>

namespace accy::bench {

// cub::DeviceSelect, for the values above `threshold`, their indices, or those in a mask. With a null `workspace` they
// only return its size.
std::size_t cub_select(void* workspace, std::size_t bytes, float* dst, std::uint64_t* selected, const float* data,
                       int count, float threshold, void* stream);
std::size_t cub_select(void* workspace, std::size_t bytes, std::int64_t* dst, std::uint64_t* selected,
                       const float* data, int count, float threshold, void* stream);
std::size_t cub_select(void* workspace, std::size_t bytes, double* dst, std::uint64_t* selected, const double* data,
                       int count, const std::uint8_t* mask, void* stream);

// Filters segments of 256 with cub::BlockScan. `count` is a multiple of 256.
void cub_filter(float* dst, const float* data, int count, float threshold, void* stream);

}  // namespace accy::bench
