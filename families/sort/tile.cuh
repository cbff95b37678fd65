// A block's share of the pairs, and how it is sorted by one digit.
#pragma once

#include <accy/block.cuh>
#include <accy/memory.cuh>

#include "order.hpp"

namespace accy::sort {

inline constexpr u32 kDigitBits = 8;
inline constexpr u32 kBuckets = 1 << kDigitBits;

// The lanes whose digit equals this one's. The match instruction slows down with each distinct value; ballots do not.
ACCY_INLINE u32 lanes_with(u32 digit) {
  u32 differing = 0;
  ACCY_UNROLL
  for (u32 bit = 1; bit < kBuckets; bit *= 2) {
#ifdef __CUDACC__
    // Left to itself, the compiler spends twice the instructions.
    asm volatile(
        "{ .reg .pred set; .reg .b32 lanes;"
        "and.b32 lanes, %1, %2; setp.ne.u32 set, lanes, 0; vote.sync.ballot.b32 lanes, set, 0xffffffff;"
        "@set not.b32 lanes, lanes; or.b32 %0, %0, lanes; }"
        : "+r"(differing)
        : "r"(digit), "r"(bit));
#else
    const u32 lanes = __ballot_sync(kFullWarp, digit & bit);
    differing |= digit & bit ? ~lanes : lanes;
#endif
  }
  return ~differing;
}

// Where the keys with one digit lie in the sorted tile.
struct Bucket {
  u32 begin;
  u32 count;
};

// Each thread holds `rounds` items, at most `Items`. Each warp has a contiguous part of the tile, dealt to its lanes
// round by round. Needs 8 * Items + 32 bytes of dynamic shared memory per thread.
template <u32 Threads, u32 Items>
class Tile {
 public:
  static_assert(Threads >= kBuckets && Threads % kWarpSize == 0);

  ACCY_INLINE Tile(u32 index, u32 rounds, u32 extent)
      : rounds_(rounds), begin_(index * rounds * Threads), size_(smaller(extent - begin_, rounds * Threads)) {}

  ACCY_INLINE u32 size() const { return size_; }
  ACCY_INLINE static u32* staged_keys() { return dynamic_shared<u32>(); }
  ACCY_INLINE static u32* staged_values() { return staged_keys() + Threads * Items; }

  // Calls visit(round, position in the tile) for this thread's items, padding included.
  template <typename Visit>
  ACCY_INLINE void for_each(Visit visit) const {
    ACCY_UNROLL
    for (u32 round = 0; round < Items; ++round) {
      if (round < rounds_) visit(round, position(round));
    }
  }

  // Padding sorts last.
  template <typename K>
  ACCY_INLINE void load_keys(u32 (&items)[Items], const K* keys, Order order) const {
    load(items, keys, [&](u32) { return order.highest(); });
  }

  // Null stands for 0, 1, 2…
  ACCY_INLINE void load_values(u32 (&items)[Items], const i32* values) const {
    load(items, values, [&](u32 at) { return begin_ + at; });
  }

  // Finds each key's position in the tile, stably sorted by `digit`. Thread d gets the bucket of digit d.
  ACCY_INLINE Bucket rank(const u32 (&keys)[Items], Digit digit, u32 (&slots)[Items]) const {
    __shared__ BlockStorage<u32, Threads> storage;
    u32* counters = staged_values() + Threads * Items;  // one set per warp
    u32* warp_counters = counters + warp_id() * kBuckets;
    ACCY_UNROLL
    for (u32 i = 0; i < kBuckets; i += kWarpSize) warp_counters[i + lane_id()] = 0;
    __syncwarp();
    for_each([&](u32 round, u32) {
      const u32 mine = digit(keys[round]);
      const u32 peers = lanes_with(mine);
      const u32 leader = kWarpSize - 1 - __clz(peers);
      const u32 peers_below = ballot_rank(peers);
      u32 earlier_rounds = 0;
      if (lane_id() == leader) earlier_rounds = atomicAdd(warp_counters + mine, peers_below + 1);
      slots[round] = __shfl_sync(kFullWarp, earlier_rounds, leader) + peers_below;
    });
    __syncthreads();

    u32 count = 0;
    if (threadIdx.x < kBuckets) {
      ACCY_UNROLL
      for (u32 warp = 0; warp < kWarps; ++warp) count += counters[warp * kBuckets + threadIdx.x];
    }
    const u32 begin = block_scan(count, storage).before;
    if (threadIdx.x < kBuckets) {
      u32 next = begin;
      ACCY_UNROLL
      for (u32 warp = 0; warp < kWarps; ++warp) {
        u32& counter = counters[warp * kBuckets + threadIdx.x];
        const u32 warp_count = counter;
        counter = next;
        next += warp_count;
      }
    }
    __syncthreads();
    for_each([&](u32 round, u32) { slots[round] += warp_counters[digit(keys[round])]; });
    return {begin, count};
  }

  ACCY_INLINE void stage(u32* staged, const u32 (&items)[Items], const u32 (&slots)[Items]) const {
    for_each([&](u32 round, u32) { staged[slots[round]] = items[round]; });
  }

 private:
  static constexpr u32 kWarps = Threads / kWarpSize;

  ACCY_INLINE u32 position(u32 round) const { return (warp_id() * rounds_ + round) * kWarpSize + lane_id(); }

  // Free of branches, so that all loads are in flight at once.
  template <typename T, typename Otherwise>
  ACCY_INLINE void load(u32 (&items)[Items], const T* array, Otherwise otherwise) const {
    const u32 first = position(0);
    const u32 end = array == nullptr ? 0 : smaller(size_, first + rounds_ * kWarpSize);
    ACCY_UNROLL
    for (u32 round = 0; round < Items; ++round) {
      const u32 at = first + round * kWarpSize;
      items[round] = at < end ? static_cast<u32>((array + begin_ + first)[round * kWarpSize]) : otherwise(at);
    }
  }

  u32 rounds_;
  u32 begin_;
  u32 size_;
};

}  // namespace accy::sort
