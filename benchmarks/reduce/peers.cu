#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "cuda_peer.hpp"
#include "peers.hpp"

namespace accy::bench {
namespace {

template <typename T>
struct Product {
  __host__ __device__ T operator()(int i) const { return data[i] * other[i]; }

  const T* data;
  const T* other;
};

}  // namespace

template <Op O, typename T>
std::size_t cub_reduce(void* workspace, std::size_t bytes, T* dst, const T* data, const T* other, int count,
                       void* stream) {
  const auto queue = static_cast<cudaStream_t>(stream);
  if constexpr (O == Op::kSum) {
    must(cub::DeviceReduce::Sum(workspace, bytes, data, dst, count, queue));
  } else if constexpr (O == Op::kMin) {
    must(cub::DeviceReduce::Min(workspace, bytes, data, dst, count, queue));
  } else {
    must(cub::DeviceReduce::TransformReduce(workspace, bytes, thrust::counting_iterator<int>(0), dst, count,
                                            cuda::std::plus<>(), Product<T>{data, other}, T{}, queue));
  }
  return bytes;
}

template <typename K, typename T>
std::size_t cub_by_key(void* workspace, std::size_t bytes, K* unique_keys, T* sums, std::uint64_t* runs, const K* keys,
                       const T* values, int count, void* stream) {
  must(cub::DeviceReduce::ReduceByKey(workspace, bytes, keys, unique_keys, values, sums, runs, cuda::std::plus<>(),
                                      count, static_cast<cudaStream_t>(stream)));
  return bytes;
}

template decltype(cub_reduce<Op::kSum, float>) cub_reduce<Op::kSum, float>;
template decltype(cub_reduce<Op::kMin, float>) cub_reduce<Op::kMin, float>;
template decltype(cub_reduce<Op::kDot, double>) cub_reduce<Op::kDot, double>;
template decltype(cub_by_key<std::int32_t, float>) cub_by_key<std::int32_t, float>;
template decltype(cub_by_key<std::int64_t, double>) cub_by_key<std::int64_t, double>;

}  // namespace accy::bench
