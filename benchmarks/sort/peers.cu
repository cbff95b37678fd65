#include <cub/device/device_radix_sort.cuh>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {

std::size_t cub_sort(void* workspace, std::size_t bytes, unsigned* sorted_keys, int* sorted_values,
                     const unsigned* keys, const int* values, int count, int key_bits, void* stream) {
  must(cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys, values, sorted_values, count, 0, key_bits,
                                       static_cast<cudaStream_t>(stream)));
  return bytes;
}

}  // namespace accy::bench
