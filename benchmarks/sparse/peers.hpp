#pragma once

#include <cstddef>

namespace accy::bench {

// cub::DeviceRadixSort and DeviceReduce::ReduceByKey, on keys of as few bits as the extents need. It checks no index.
// Returns the size of the workspace, and with a null one does no more.
std::size_t cub_coo_to_csr(void* workspace, int* row_ptr, int* csr_cols, float* csr_values, const int* row_indices,
                           const int* cols, const float* values, int rows, int nnz, int columns, void* stream);

}  // namespace accy::bench
