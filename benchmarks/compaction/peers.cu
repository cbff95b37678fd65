#include <thrust/iterator/counting_iterator.h>

#include <cub/block/block_scan.cuh>
#include <cub/device/device_select.cuh>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {
namespace {

constexpr int kThreads = 256;

struct Above {
  __host__ __device__ bool operator()(float value) const { return value > threshold; }

  float threshold;
};

__global__ void filter_segments(float* dst, const float* data, int count, Above above) {
  using Scan = cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  const int begin = blockIdx.x * kThreads;
  const float value = data[begin + threadIdx.x];
  int rank, total;
  Scan(storage).ExclusiveSum(above(value), rank, total);
  if (above(value)) dst[begin + rank] = value;
  if (threadIdx.x == 0) dst[count + blockIdx.x] = static_cast<float>(total);
}

}  // namespace

std::size_t cub_select(void* workspace, std::size_t bytes, float* dst, std::uint64_t* selected, const float* data,
                       int count, float threshold, void* stream) {
  must(cub::DeviceSelect::If(workspace, bytes, data, dst, selected, count, Above{threshold},
                             static_cast<cudaStream_t>(stream)));
  return bytes;
}

std::size_t cub_select(void* workspace, std::size_t bytes, std::int64_t* dst, std::uint64_t* selected,
                       const float* data, int count, float threshold, void* stream) {
  must(cub::DeviceSelect::FlaggedIf(workspace, bytes, thrust::counting_iterator<int>(0), data, dst, selected, count,
                                    Above{threshold}, static_cast<cudaStream_t>(stream)));
  return bytes;
}

std::size_t cub_select(void* workspace, std::size_t bytes, double* dst, std::uint64_t* selected, const double* data,
                       int count, const std::uint8_t* mask, void* stream) {
  must(cub::DeviceSelect::Flagged(workspace, bytes, data, mask, dst, selected, count,
                                  static_cast<cudaStream_t>(stream)));
  return bytes;
}

void cub_filter(float* dst, const float* data, int count, float threshold, void* stream) {
  filter_segments<<<count / kThreads, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(dst, data, count, {threshold});
  must(cudaGetLastError());
}

}  // namespace accy::bench
