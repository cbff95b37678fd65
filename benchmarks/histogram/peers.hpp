#pragma once

#include <cstddef>

namespace accy::bench {

// cub::DeviceHistogram::HistogramEven. With a null `workspace` it only sets `workspace_bytes`. Integers need whole
// numbers as `lo` and `hi`.
template <typename T>
void cub_histogram(void* workspace, std::size_t& workspace_bytes, const T* values, int count, int* counts, int bins,
                   double lo, double hi, void* stream);

}  // namespace accy::bench
