#include <cub/warp/warp_reduce.cuh>
#include <cuda/std/functional>
#include <type_traits>

#include "cuda_peer.hpp"
#include "peers.hpp"

#ifdef ACCY_HAVE_RANDOM123
#include "plain_threefry.hpp"
#endif

namespace accy::bench {

#ifdef ACCY_HAVE_RANDOM123
template <typename T>
__global__ void fold_kernel(T* dst, std::uint32_t count, std::uint32_t samples, threefry2x32_key_t key) {
  const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) dst[i] = plain_fold<T>(i, samples, key);
}

template <typename T>
void random123_fold(T* dst, std::uint32_t count, std::uint32_t samples, std::uint32_t seed_lo, std::uint32_t seed_hi,
                    void* stream) {
  const threefry2x32_key_t key = {{seed_lo, seed_hi}};
  fold_kernel<<<(count + 255) / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(dst, count, samples, key);
  must(cudaGetLastError());
}

template void random123_fold(float*, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t, void*);
template void random123_fold(int*, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t, void*);
#endif

__global__ void rotate_and_xor_kernel(std::uint32_t* dst, std::uint32_t count, std::uint32_t samples) {
  const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  std::uint32_t a = i;
  std::uint32_t b = samples;
#pragma unroll 4
  for (std::uint32_t sample = 0; sample < samples; ++sample) {
#pragma unroll
    for (int round = 0; round < 20; round += 2) {
      a = __funnelshift_l(a, a, 13) ^ b;
      b = __funnelshift_l(b, b, 15) ^ a;
    }
  }
  if (i < count) dst[i] = b;
}

void rotate_and_xor(void* dst, std::uint32_t count, std::uint32_t samples, void* stream) {
  rotate_and_xor_kernel<<<(count + 255) / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(
      static_cast<std::uint32_t*>(dst), count, samples);
  must(cudaGetLastError());
}

constexpr int kLanesPerRun = 8;

// DeviceSegmentedReduce gives each run a whole block, which is far too many threads for these.
template <typename T>
__global__ void cub_fold_kernel(T* dst, const T* __restrict__ values, int count, int length) {
  using Reduce = cub::WarpReduce<T, kLanesPerRun>;
  using Pair = std::conditional_t<std::is_same_v<T, float>, float2, int2>;
  const std::conditional_t<std::is_same_v<T, float>, cuda::std::plus<T>, cuda::std::bit_xor<T>> fold{};
  __shared__ typename Reduce::TempStorage storage[256 / kLanesPerRun];
  const int run = (blockIdx.x * blockDim.x + threadIdx.x) / kLanesPerRun;
  const int lane = threadIdx.x % kLanesPerRun;
  T total = 0;
  if (run < count) {
    const auto* const pairs = reinterpret_cast<const Pair*>(values + std::size_t{1} * run * length);
#pragma unroll 8
    for (int i = lane; i < length / 2; i += kLanesPerRun) {
      const Pair pair = pairs[i];
      total = fold(total, fold(pair.x, pair.y));
    }
  }
  total = Reduce(storage[threadIdx.x / kLanesPerRun]).Reduce(total, fold);
  if (run < count && lane == 0) dst[run] = total;
}

template <typename T>
void cub_fold(T* dst, const T* values, int count, int length, void* stream) {
  const int blocks = (count * kLanesPerRun + 255) / 256;
  cub_fold_kernel<<<blocks, 256, 0, static_cast<cudaStream_t>(stream)>>>(dst, values, count, length);
  must(cudaGetLastError());
}

template void cub_fold(float*, const float*, int, int, void*);
template void cub_fold(int*, const int*, int, int, void*);

}  // namespace accy::bench
