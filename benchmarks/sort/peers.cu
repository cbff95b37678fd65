#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {

template <typename K, bool HasValues>
std::size_t cub_sort(void* workspace, std::size_t bytes, K* sorted_keys, int* sorted_values, const K* keys,
                     const int* values, int count, int key_bits, void* stream) {
  const auto queue = static_cast<cudaStream_t>(stream);
  if constexpr (HasValues) {
    must(cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys, values, sorted_values, count, 0, key_bits,
                                         queue));
  } else {
    must(cub::DeviceRadixSort::SortKeys(workspace, bytes, keys, sorted_keys, count, 0, key_bits, queue));
  }
  return bytes;
}

template decltype(cub_sort<std::uint32_t, true>) cub_sort<std::uint32_t, true>;
template decltype(cub_sort<std::uint32_t, false>) cub_sort<std::uint32_t, false>;
template decltype(cub_sort<std::uint64_t, true>) cub_sort<std::uint64_t, true>;
template decltype(cub_sort<float, true>) cub_sort<float, true>;

}  // namespace accy::bench
