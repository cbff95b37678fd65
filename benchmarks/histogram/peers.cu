#include <cub/device/device_histogram.cuh>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {

void cub_histogram(void* workspace, std::size_t& workspace_bytes, const float* values, int count, int* counts, int bins,
                   float lo, float hi, void* stream) {
  must(cub::DeviceHistogram::HistogramEven(workspace, workspace_bytes, values, counts, bins + 1, lo, hi, count,
                                           static_cast<cudaStream_t>(stream)));
}

}  // namespace accy::bench
