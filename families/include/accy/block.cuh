// Collectives of a one-dimensional block of 1 to 1024 threads, all of which must make the call. Each holds one barrier;
// put another between two calls that use the same storage. Sums associate in a fixed order.
#pragma once

#include <accy/warp.cuh>

namespace accy {

// For __launch_bounds__: the blocks that make up `resident_threads` on a multiprocessor, within the GPU's limits.
ACCY_INLINE constexpr u32 resident_blocks(u32 threads, u32 resident_threads) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  resident_threads = smaller(resident_threads, 1024u);
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000
  resident_threads -= resident_threads / 4;  // the same source needs more registers there, and would spill
#endif
  return clamped(resident_threads / threads, 1u, 16u);
}

// Declare it __shared__.
template <typename T, u32 Threads>
struct BlockStorage {
  static constexpr u32 kWarps = (Threads + kWarpSize - 1) / kWarpSize;
  T warp_totals[kWarps];
};

template <typename T>
struct Scanned {
  T before;  // Over the lower threads.
  T total;   // Over all threads.
};

// Scans one value per warp, which the lane with `provides` holds. `before` is over the lower warps.
template <typename T, u32 Threads, typename Op = Sum>
ACCY_INLINE Scanned<T> scan_warp_totals(T warp_total, bool provides, BlockStorage<T, Threads>& storage, Op op = {},
                                        T identity = T{}) {
  if (provides) storage.warp_totals[warp_id()] = warp_total;
  __syncthreads();
  Scanned<T> result{identity, storage.warp_totals[0]};
  ACCY_UNROLL
  for (u32 warp = 1; warp < BlockStorage<T, Threads>::kWarps; ++warp) {
    if (warp == warp_id()) result.before = result.total;
    result.total = op(result.total, storage.warp_totals[warp]);
  }
  return result;
}

// The exclusive scan of one value per thread. `op` takes the lower threads' value first.
template <typename T, u32 Threads, typename Op = Sum>
ACCY_INLINE Scanned<T> block_scan(T value, BlockStorage<T, Threads>& storage, Op op = {}, T identity = T{}) {
  const u32 lanes = live_lanes<Threads>();
  const T inclusive = warp_scan(value, op, lanes);
  const T in_warp = from_lane_below(inclusive, identity, lanes);
  const bool is_last = lane_id() == kWarpSize - 1 || threadIdx.x == Threads - 1;
  const Scanned<T> warps = scan_warp_totals(inclusive, is_last, storage, op, identity);
  return {op(warps.before, in_warp), warps.total};
}

// Gives every thread the result. `op` must commute.
template <typename T, u32 Threads, typename Op = Sum>
ACCY_INLINE T block_reduce(T value, BlockStorage<T, Threads>& storage, Op op = {}) {
  if constexpr (Threads % kWarpSize == 0) {
    return scan_warp_totals(warp_reduce(value, op), lane_id() == 0, storage, op).total;
  } else {
    return block_scan(value, storage, op).total;
  }
}

}  // namespace accy
