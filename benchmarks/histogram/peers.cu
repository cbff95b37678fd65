#include <cub/device/device_histogram.cuh>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {

template <typename T>
void cub_histogram(void* workspace, std::size_t& workspace_bytes, const T* values, int count, int* counts, int bins,
                   double lo, double hi, void* stream) {
  using Level = decltype(+*values);  // a byte cannot hold 256
  must(cub::DeviceHistogram::HistogramEven(workspace, workspace_bytes, values, counts, bins + 1, Level(lo), Level(hi),
                                           count, static_cast<cudaStream_t>(stream)));
}

template void cub_histogram(void*, std::size_t&, const float*, int, int*, int, double, double, void*);
template void cub_histogram(void*, std::size_t&, const double*, int, int*, int, double, double, void*);
template void cub_histogram(void*, std::size_t&, const int*, int, int*, int, double, double, void*);
template void cub_histogram(void*, std::size_t&, const unsigned char*, int, int*, int, double, double, void*);

}  // namespace accy::bench
