#include <accy/block.cuh>

#include "../predicate.hpp"

namespace accy::compaction {

template <Predicate P, typename T, u32 Threads>
__global__ void __launch_bounds__(Threads) filter_segments(T* dst, const T* data, u32 extent, T threshold) {
  __shared__ BlockStorage<u32, Threads> storage;
  const u32 begin = blockIdx.x * Threads;
  const T value = begin + threadIdx.x < extent ? data[begin + threadIdx.x] : threshold;
  const bool kept = survives<P>(value, threshold);
  const u32 ballot = __ballot_sync(kFullWarp, kept);
  const Scanned<u32> warps = scan_warp_totals<u32>(__popc(ballot), lane_id() == 0, storage);
  if (kept) dst[begin + warps.before + ballot_rank(ballot)] = value;
  if (threadIdx.x == 0) dst[extent + blockIdx.x] = static_cast<T>(warps.total);
}

}  // namespace accy::compaction
