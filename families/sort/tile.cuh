// A block's share of the pairs, and how it is sorted by one digit.
#pragma once

#include <accy/block.cuh>
#include <accy/memory.cuh>

#include "order.hpp"
#include "sizes.hpp"

namespace accy::sort {

// The lanes that agree with this one in `bit` of `digit`.
ACCY_INLINE u32 lanes_with_bit(u32 digit, u32 bit) {
  // This form lets the assembler test all bits in one instruction.
  u32 lanes;
  asm volatile(
      "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
      "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
      : "=r"(lanes)
      : "r"(digit), "r"(bit));
  return lanes;
}

// The lanes whose digit equals this one's. The match instruction slows down with each distinct value; ballots do not.
ACCY_INLINE u32 lanes_with(u32 digit) {
  u32 lanes = kFullWarp;
  ACCY_UNROLL
  for (u32 bit = 1; bit < kBuckets; bit *= 2) lanes &= lanes_with_bit(digit, bit);
  return lanes;
}

// The digit of a key's rank that one pass sorts by.
template <typename K>
class PassDigit {
 public:
  ACCY_INLINE PassDigit(Order<K> order, u32 pass)
      : shift_(pass * kDigitBits),
        flip_(static_cast<u32>(order.flip >> shift_)),
        mask_(static_cast<u32>(order.mask >> shift_) % kBuckets) {}

  ACCY_INLINE u32 operator()(K key) const { return (static_cast<u32>(code_of(key) >> shift_) ^ flip_) & mask_; }

 private:
  u32 shift_;
  u32 flip_;
  u32 mask_;
};

// Where the keys with one digit lie in the sorted tile.
struct Bucket {
  u32 begin;
  u32 count;
};

// Each thread holds `rounds` items, at most `Items`. Each warp has a contiguous part of the tile, dealt to its lanes
// round by round. The dynamic shared memory must hold all pairs, and also a u32 for each warp and bucket.
template <typename K, typename V, u32 Threads, u32 Items>
class Tile {
 public:
  static_assert(Threads >= kBuckets && Threads % kWarpSize == 0);

  ACCY_INLINE Tile(u32 index, u32 rounds, u32 extent)
      : rounds_(rounds), begin_(index * rounds * Threads), size_(smaller(extent - begin_, rounds * Threads)) {}

  ACCY_INLINE u32 size() const { return size_; }
  ACCY_INLINE bool is_full() const { return size_ == Threads * Items; }
  ACCY_INLINE static K* staged_keys() { return dynamic_shared<K>(); }
  ACCY_INLINE static V* staged_values() { return reinterpret_cast<V*>(staged_keys() + Threads * Items); }

  // Calls visit(round, position in the tile) for this thread's items, padding included.
  template <typename Visit>
  ACCY_INLINE void for_each(Visit visit) const {
    ACCY_UNROLL
    for (u32 round = 0; round < Items; ++round) {
      if (round < rounds_) visit(round, position(round));
    }
  }

  // Padding sorts last.
  ACCY_INLINE void load_keys(K (&items)[Items], const K* keys, Order<K> order) const {
    load(items, keys, [&](u32) { return order.last_key(); });
  }

  // Null stands for 0, 1, 2…
  ACCY_INLINE void load_values(V (&items)[Items], const V* values) const {
    if constexpr (has_values<V>) load(items, values, [&](u32 at) { return static_cast<V>(begin_ + at); });
  }

  // Finds each key's position in the tile, stably sorted by `digit`. Thread d gets the bucket of digit d.
  // Overwrites what is staged.
  ACCY_INLINE Bucket rank(const K (&keys)[Items], PassDigit<K> digit, u32 (&slots)[Items]) const {
    __shared__ BlockStorage<u32, Threads> storage;
    u32* counters = dynamic_shared<u32>();  // one set per warp
    u32* warp_counters = counters + warp_id() * kBuckets;
    // A counter's upper half holds its digit, so that one register keeps both for each key.
    ACCY_UNROLL
    for (u32 i = 0; i < kBuckets; i += kWarpSize) warp_counters[i + lane_id()] = (i + lane_id()) << 16;
    __syncwarp();
    for_each([&](u32 round, u32) {
      const u32 mine = digit(keys[round]);
      const u32 peers = lanes_with(mine);
      slots[round] = warp_counters[mine] + ballot_rank(peers);
      __syncwarp();
      if (peers >> lane_id() == 1) warp_counters[mine] = slots[round] + 1;
      __syncwarp();
    });
    __syncthreads();

    u32 count = 0;
    if (threadIdx.x < kBuckets) {
      ACCY_UNROLL
      for (u32 warp = 0; warp < kWarps; ++warp) count += counters[warp * kBuckets + threadIdx.x];
      count &= 0xffff;
    }
    const u32 begin = block_scan(count, storage).before;
    if (threadIdx.x < kBuckets) {
      u32 next = begin;
      ACCY_UNROLL
      for (u32 warp = 0; warp < kWarps; ++warp) {
        u32& counter = counters[warp * kBuckets + threadIdx.x];
        const u32 warp_count = counter & 0xffff;
        counter = next;
        next += warp_count;
      }
    }
    __syncthreads();
    for_each([&](u32 round, u32) { slots[round] = warp_counters[slots[round] >> 16] + (slots[round] & 0xffff); });
    __syncthreads();
    return {begin, count};
  }

  ACCY_INLINE void stage_keys(const K (&items)[Items], const u32 (&slots)[Items]) const {
    for_each([&](u32 round, u32) { staged_keys()[slots[round]] = items[round]; });
  }

  ACCY_INLINE void stage_values(const V (&items)[Items], const u32 (&slots)[Items]) const {
    if constexpr (has_values<V>) for_each([&](u32 round, u32) { staged_values()[slots[round]] = items[round]; });
  }

 private:
  static constexpr u32 kWarps = Threads / kWarpSize;

  ACCY_INLINE u32 position(u32 round) const { return (warp_id() * rounds_ + round) * kWarpSize + lane_id(); }

  template <typename T, typename Otherwise>
  ACCY_INLINE void load(T (&items)[Items], const T* array, Otherwise otherwise) const {
    const u32 first = position(0);
    const auto read = [&](u32 round) { return (array + begin_ + first)[round * kWarpSize]; };
    if (array != nullptr && is_full()) {
      ACCY_UNROLL
      for (u32 round = 0; round < Items; ++round) items[round] = read(round);
    } else {
      // Free of branches, so that all loads are in flight at once.
      const u32 end = array == nullptr ? 0 : smaller(size_, first + rounds_ * kWarpSize);
      ACCY_UNROLL
      for (u32 round = 0; round < Items; ++round) {
        const u32 at = first + round * kWarpSize;
        items[round] = at < end ? read(round) : otherwise(at);
      }
    }
  }

  u32 rounds_;
  u32 begin_;
  u32 size_;
};

}  // namespace accy::sort
