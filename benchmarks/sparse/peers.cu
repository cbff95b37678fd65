#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cuda/std/bit>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {

using Key = unsigned long long;
constexpr int kThreads = 256;

__global__ void make_keys(Key* keys, const int* row_indices, const int* cols, int nnz, int shift) {
  const int k = blockIdx.x * kThreads + threadIdx.x;
  if (k < nnz) keys[k] = Key(row_indices[k]) << shift | cols[k];
}

// Each entry starts the rows after that of the entry before it, and one more thread starts those that are left.
__global__ void unpack_keys(int* row_ptr, int* csr_cols, const Key* keys, const int* count, int rows, int shift) {
  const int k = blockIdx.x * kThreads + threadIdx.x;
  if (k > *count) return;
  const int last_row = k < *count ? keys[k] >> shift : rows;
  if (k < *count) csr_cols[k] = keys[k] & ((1u << shift) - 1);
  for (int row = k == 0 ? 0 : (keys[k - 1] >> shift) + 1; row <= last_row; ++row) row_ptr[row] = k;
}

std::size_t cub_coo_to_csr(void* workspace, int* row_ptr, int* csr_cols, float* csr_values, const int* row_indices,
                           const int* cols, const float* values, int rows, int nnz, int columns, void* stream) {
  const auto queue = static_cast<cudaStream_t>(stream);
  const int shift = cuda::std::bit_width(columns - 1u);
  const int bits = shift + cuda::std::bit_width(rows - 1u);
  std::size_t used = 0;
  const auto take = [&](std::size_t bytes) {
    void* const start = workspace != nullptr ? static_cast<char*>(workspace) + used : nullptr;
    used += (bytes + 255) / 256 * 256;
    return start;
  };
  auto* const keys = static_cast<Key*>(take(sizeof(Key) * nnz));
  auto* const sorted_keys = static_cast<Key*>(take(sizeof(Key) * nnz));
  auto* const sorted_values = static_cast<float*>(take(sizeof(float) * nnz));
  auto* const count = static_cast<int*>(take(sizeof(int)));
  const auto sort = [&](void* room, std::size_t& bytes) {
    must(cub::DeviceRadixSort::SortPairs(room, bytes, keys, sorted_keys, values, sorted_values, nnz, 0, bits, queue));
  };
  const auto sum = [&](void* room, std::size_t& bytes) {
    must(cub::DeviceReduce::ReduceByKey(room, bytes, sorted_keys, keys, sorted_values, csr_values, count,
                                        cuda::std::plus<float>{}, nnz, queue));
  };
  std::size_t sort_bytes = 0;
  std::size_t sum_bytes = 0;
  sort(nullptr, sort_bytes);
  sum(nullptr, sum_bytes);
  void* const room = take(std::max(sort_bytes, sum_bytes));
  if (workspace == nullptr) return used;

  make_keys<<<nnz / kThreads + 1, kThreads, 0, queue>>>(keys, row_indices, cols, nnz, shift);
  sort(room, sort_bytes);
  sum(room, sum_bytes);
  unpack_keys<<<nnz / kThreads + 1, kThreads, 0, queue>>>(row_ptr, csr_cols, keys, count, rows, shift);
  must(cudaGetLastError());
  return used;
}

}  // namespace accy::bench
