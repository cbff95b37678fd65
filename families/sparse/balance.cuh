// What the tuned kernels need to cut work into equal shares, and to join the rows that were cut.
#pragma once

#include "merge_path.hpp"
#include "packs.cuh"

namespace accy::sparse {

ACCY_INLINE u32 thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }
ACCY_INLINE u64 warp_in_grid() { return u64{blockIdx.x} * (blockDim.x / kWarpSize) + warp_id(); }

// What binary_search gives for each limit. The whole warp searches, 32 ways at a time. All warps probe the same places
// in the early rounds, so those hit the cache.
template <u32 Limits, typename Key>
ACCY_INLINE Packet<u32, Limits> search_by_warp(u32 count, Packet<u32, Limits> limits, Key key) {
  Packet<u32, Limits> found = {};
  u32 gaps = 0;  // in the ballots, where keys do not ascend
#pragma unroll 1
  for (i32 shift = (31 - __clz(count | 1)) / 5 * 5; shift >= 0; shift -= 5) {
    u32 keys[Limits];
    ACCY_UNROLL
    for (u32 i = 0; i < Limits; ++i) {
      const bool inside = lane_id() < (count - found[i]) >> shift;
      keys[i] = inside ? key(found[i] + ((lane_id() + 1) << shift) - 1) : 0xffffffff;
    }
    ACCY_UNROLL
    for (u32 i = 0; i < Limits; ++i) {
      const u32 below = __ballot_sync(kFullWarp, keys[i] < limits[i]);
      gaps |= below & (below + 1);
      found[i] += static_cast<u32>(__popc(below)) << shift;
    }
  }
  if (gaps != 0) {
    ACCY_UNROLL
    for (u32 i = 0; i < Limits; ++i) found[i] = binary_search(count, limits[i], key);
  }
  return found;
}

// Takes the lowest lane out of a ballot.
ACCY_INLINE u32 pop_lane(u32& lanes) {
  const u32 lane = __ffs(lanes) - 1;
  lanes &= lanes - 1;
  return lane;
}

ACCY_INLINE Range range_of_lane(Range range, u32 lane) {
  return {__shfl_sync(kFullWarp, range.begin, lane), __shfl_sync(kFullWarp, range.end, lane)};
}

// Calls use(load(index)) for every `step`th index of a range, with `Batch` loads in flight. A load past the end reads
// the batch's first index again, because a branch around it would make each load wait for the one before.
template <u32 Batch, typename Load, typename Use>
ACCY_INLINE void for_batches(Range range, u32 step, Load load, Use use) {
#pragma unroll 1
  for (u32 first = range.begin; first < range.end; first += Batch * step) {
    decltype(load(first)) loaded[Batch];
    ACCY_UNROLL
    for (u32 i = 0; i < Batch; ++i) loaded[i] = load(first + i * step < range.end ? first + i * step : first);
    ACCY_UNROLL
    for (u32 i = 0; i < Batch; ++i) {
      if (i == 0 || first + i * step < range.end) use(loaded[i]);
    }
  }
}

template <typename A, u32 Pack>
ACCY_INLINE Packet<A, Pack> add_every(const Packet<A, Pack>* partials, u32 first, u32 end, u32 stride) {
  Packet<A, Pack> sums = {};
  for_batches<Pack * sizeof(A) <= 16 ? 8 : 4>(
      {first, end}, stride, [&](u32 index) { return partials[index]; },
      [&](const Packet<A, Pack>& partial) {
        ACCY_UNROLL
        for (u32 i = 0; i < Pack; ++i) sums[i] += partial[i];
      });
  return sums;
}

// Gives each lane the sum of its own range of partial sums, in a fixed order. The whole warp helps with a long range.
template <typename A, u32 Pack>
ACCY_INLINE Packet<A, Pack> add_partials(const Packet<A, Pack>* partials, Range range) {
  constexpr u32 kLong = 16;
  const bool is_long = range.size() > kLong;
  Packet<A, Pack> own = add_every(partials, range.begin, is_long ? range.begin : range.end, 1);
  for (u32 waiting = __ballot_sync(kFullWarp, is_long); waiting != 0;) {
    const u32 lane = pop_lane(waiting);
    const Range shared = range_of_lane(range, lane);
    Packet<A, Pack> sums = add_every(partials, shared.begin + lane_id(), shared.end, kWarpSize);
    add_across_lanes(sums, 1, kWarpSize);
    if (lane == lane_id()) own = sums;
  }
  return own;
}

}  // namespace accy::sparse
