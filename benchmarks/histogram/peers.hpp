#pragma once

#include <cstddef>

namespace accy::bench {

// cub::DeviceHistogram::HistogramEven. With a null `workspace` it only sets `workspace_bytes`.
void cub_histogram(void* workspace, std::size_t& workspace_bytes, const float* values, int count, int* counts, int bins,
                   float lo, float hi, void* stream);

}  // namespace accy::bench
