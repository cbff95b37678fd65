#include <cub/device/device_scan.cuh>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {

std::size_t cub_scan(void* workspace, std::size_t bytes, float* sums, const float* data, int count, void* stream) {
  must(cub::DeviceScan::InclusiveSum(workspace, bytes, data, sums, count, static_cast<cudaStream_t>(stream)));
  return bytes;
}

std::size_t cub_scan(void* workspace, std::size_t bytes, unsigned* sums, const unsigned* data, int count,
                     void* stream) {
  must(cub::DeviceScan::ExclusiveSum(workspace, bytes, data, sums, count, static_cast<cudaStream_t>(stream)));
  return bytes;
}

}  // namespace accy::bench
