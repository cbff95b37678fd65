#include "../thread_lane.cuh"

namespace accy::random {

// The samples of one pass through the loop are independent, so their rounds overlap.
template <typename T, u32 Rounds, u32 Threads, u32 Unroll>
__global__ void __launch_bounds__(Threads) fold_samples(T* dst, u32 count, u32 samples, u32 seed_lo, u32 seed_hi) {
  follow_previous_kernel();
  const u32 index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const Threefry<ThreadLane, Rounds> cipher(seed_lo, seed_hi);
  auto total = draw<T, ThreadLane>(0);
#pragma unroll Unroll
  for (u32 sample = 0; sample < samples; ++sample) total = fold<T, ThreadLane>(total, cipher(index, sample));
  dst[index] = static_cast<T>(total);
}

}  // namespace accy::random
