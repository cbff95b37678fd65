// cub::DeviceReduce. With a null `workspace` these only return its size.
#pragma once

#include <cstddef>
#include <cstdint>

#include "op.hpp"

namespace accy::bench {

template <Op O, typename T>
std::size_t cub_reduce(void* workspace, std::size_t bytes, T* dst, const T* data, const T* other, int count,
                       void* stream);

template <typename K, typename T>
std::size_t cub_by_key(void* workspace, std::size_t bytes, K* unique_keys, T* sums, std::uint64_t* runs, const K* keys,
                       const T* values, int count, void* stream);

}  // namespace accy::bench
