// Collectives of one warp. Every lane of `mask` must make the call. Sums associate in a fixed order.
#pragma once

#include <accy/portable.hpp>

namespace accy {

inline constexpr u32 kFullWarp = 0xffffffffu;

// These four assume a one-dimensional block.
ACCY_INLINE u32 lane_id() { return threadIdx.x % kWarpSize; }
ACCY_INLINE u32 warp_id() { return threadIdx.x / kWarpSize; }
ACCY_INLINE u32 lanes_below() { return (1u << lane_id()) - 1; }

// The lanes that this warp has in a block of `Threads`. Only the last warp can lack some.
template <u32 Threads>
ACCY_INLINE u32 live_lanes() {
  constexpr u32 kRest = Threads % kWarpSize;
  return kRest != 0 && warp_id() == Threads / kWarpSize ? (1u << kRest) - 1 : kFullWarp;
}

// How many lanes below this one are set in `ballot`.
ACCY_INLINE u32 ballot_rank(u32 ballot) { return __popc(ballot & lanes_below()); }

// Reduces each aligned group of `Width` lanes, a power of two, and gives all of them the result. `op` must commute.
template <u32 Width = kWarpSize, typename T, typename Op = Sum>
ACCY_INLINE T warp_reduce(T value, Op op = {}, u32 mask = kFullWarp) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  constexpr bool kHasInstruction = Width == kWarpSize && (same_type<T, u32> || same_type<T, i32>);
  if constexpr (kHasInstruction && same_type<Op, Sum>) {
    return __reduce_add_sync(mask, value);
  } else if constexpr (kHasInstruction && same_type<Op, Min>) {
    return __reduce_min_sync(mask, value);
  } else if constexpr (kHasInstruction && same_type<Op, Max>) {
    return __reduce_max_sync(mask, value);
  } else
#endif
  {
    ACCY_UNROLL
    for (u32 step = Width / 2; step > 0; step /= 2) value = op(value, __shfl_xor_sync(mask, value, step));
    return value;
  }
}

// The inclusive scan of each aligned group of `Width` lanes, a power of two. `op` takes the lower lanes' value first.
template <u32 Width = kWarpSize, typename T, typename Op = Sum>
ACCY_INLINE T warp_scan(T value, Op op = {}, u32 mask = kFullWarp) {
  ACCY_UNROLL
  for (u32 distance = 1; distance < Width; distance *= 2) {
    const T below = __shfl_up_sync(mask, value, distance, Width);
    if (lane_id() % Width >= distance) value = op(below, value);
  }
  return value;
}

// The last lane of a ballot, or 0 if it has none.
ACCY_INLINE u32 last_lane_of(u32 ballot) { return kWarpSize - 1 - __clz(ballot | 1); }

// The inclusive sums of a whole warp, which start anew at each lane of the ballot `starts`. No sum is subtracted from
// another, so a NaN stays in its own run.
template <typename T>
ACCY_INLINE T warp_scan_runs(T value, u32 starts) {
  const u32 reach = lane_id() - last_lane_of(starts & (lanes_below() * 2 + 1));
  ACCY_UNROLL
  for (u32 distance = 1; distance < kWarpSize; distance *= 2) {
    const T below = __shfl_up_sync(kFullWarp, value, distance);
    if (distance <= reach) value += below;
  }
  return value;
}

// The value of the lane below; `first` in lane 0. Turns an inclusive scan into an exclusive one.
template <typename T>
ACCY_INLINE T from_lane_below(T value, T first, u32 mask = kFullWarp) {
  const T below = __shfl_up_sync(mask, value, 1);
  return lane_id() == 0 ? first : below;
}

}  // namespace accy
