#include <cstdint>
#include <cub/device/device_scan.cuh>
#include <type_traits>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {

template <typename T>
std::size_t cub_scan(void* workspace, std::size_t bytes, T* sums, const T* data, int count, void* stream) {
  if constexpr (std::is_integral_v<T>) {
    must(cub::DeviceScan::ExclusiveSum(workspace, bytes, data, sums, count, static_cast<cudaStream_t>(stream)));
  } else {
    must(cub::DeviceScan::InclusiveSum(workspace, bytes, data, sums, count, static_cast<cudaStream_t>(stream)));
  }
  return bytes;
}

template std::size_t cub_scan(void*, std::size_t, float*, const float*, int, void*);
template std::size_t cub_scan(void*, std::size_t, double*, const double*, int, void*);
template std::size_t cub_scan(void*, std::size_t, std::uint32_t*, const std::uint32_t*, int, void*);
template std::size_t cub_scan(void*, std::size_t, std::uint64_t*, const std::uint64_t*, int, void*);

}  // namespace accy::bench
