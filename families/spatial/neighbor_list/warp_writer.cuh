// Writes a warp's hits into the lists. A lane that wrote its own would touch a sector for each number. So hits wait
// in a queue for each lane, and the whole warp then writes them out, one queue after another.
#pragma once

#include <accy/warp.cuh>

#include "images.hpp"

namespace accy::spatial {

// Declare one __shared__ for each warp.
struct HitQueues {
  static constexpr u32 kSize = 47;  // An odd length spreads the lanes over the banks.

  // Where a lane's hits are and where they go, less the hits of the lanes below.
  struct alignas(16) Route {
    u64 entry;
    u32 position;
  };

  u32 slots[kWarpSize * kSize];
  Route routes[kWarpSize];
  Point<i32, 3> origins[kWarpSize];  // each lane's home, plus the image's shift
  // The shifts of 32 hits, on their way from a lane for each hit to a lane for each word.
  i32 shift_words[kWarpSize * 3];
  u64 shift_entries[kWarpSize];
};

// Threads on a multiprocessor, as far as registers and the queues allow.
template <bool Periodic>
inline constexpr u32 kResidentWriters = __CUDA_ARCH__ < 800 ? 256
                                        : Periodic          ? 640
                                                            : 768;

// The whole warp makes each call.
template <u32 Dims, bool Periodic>
struct WarpWriter {
  // The queues hold hits of one image at a time, so they must be empty.
  ACCY_INLINE void start_image(const Point<i32, 3>& home, const Point<i32, Dims>& shift) const {
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) queues.origins[lane_id()][axis] = home[axis] + shift[axis];
  }

  ACCY_INLINE void add(u32 hits, u32 first_slot) {
    if (__any_sync(kFullWarp, queued + __popc(hits) > HitQueues::kSize)) flush();
    u32* next = queues.slots + lane_id() * HitQueues::kSize + queued;
    queued += __popc(hits);
    while (hits != 0) {
      const u32 bit = 31 - __clz(hits);
      hits ^= 1u << bit;
      *next++ = first_slot + bit;
    }
  }

  ACCY_INLINE void flush() {
    constexpr u32 kRounds = 4;  // whose loads overlap
    const u32 size = smaller<u64>(queued, capacity - next_entry);
    const u32 end = warp_scan(size), begin = end - size;
    const u32 total = __shfl_sync(kFullWarp, end, kWarpSize - 1);
    queues.routes[lane_id()] = {next_entry - begin, lane_id() * HitQueues::kSize - begin};
    next_entry += size;
    queued = 0;
    __syncwarp();
#pragma unroll 1
    for (u32 first = 0; first < total; first += kRounds * kWarpSize) {
      u32 owners[kRounds];
      Label<Periodic> found[kRounds];
      ACCY_UNROLL
      for (u32 round = 0; round < kRounds; ++round) {
        const u32 hit = smaller(first + round * kWarpSize + lane_id(), total - 1);
        owners[round] = owner_of(hit, end);
        found[round] = labels[queues.slots[queues.routes[owners[round]].position + hit]];
      }
      ACCY_UNROLL
      for (u32 round = 0; round < kRounds; ++round) {
        const u32 hit = first + round * kWarpSize;
        if (hit < total)
          write(queues.routes[owners[round]].entry + hit + lane_id(), found[round], owners[round], total - hit);
      }
    }
    __syncwarp();
  }

  // The first lane whose `end` is above the hit.
  ACCY_INLINE static u32 owner_of(u32 hit, u32 end) {
    u32 lane = 0;
    ACCY_UNROLL
    for (u32 step = kWarpSize / 2; step > 0; step /= 2) {
      if (__shfl_sync(kFullWarp, end, lane + step - 1) <= hit) lane += step;
    }
    return lane;
  }

  // The first `lanes` lanes each have an entry.
  ACCY_INLINE void write(u64 entry, const Label<Periodic>& neighbor, u32 owner, u32 lanes) const {
    if (lane_id() < lanes) neighbors[entry] = neighbor.point;
    if constexpr (Periodic) {
      ACCY_UNROLL
      for (u32 axis = 0; axis < Dims; ++axis) {
        queues.shift_words[lane_id() * Dims + axis] = queues.origins[owner][axis] - neighbor.home[axis];
      }
      queues.shift_entries[lane_id()] = entry * Dims;
      __syncwarp();
      ACCY_UNROLL
      for (u32 word = lane_id(), round = 0; round < Dims; ++round, word += kWarpSize) {
        i32* const address = shifts + word % Dims + queues.shift_entries[word / Dims];
        const i32 value = queues.shift_words[word];
        if (word / Dims < lanes) *address = value;
      }
      __syncwarp();
    }
  }

  i32* neighbors;
  i32* shifts;
  u64 capacity;
  const Label<Periodic>* labels;
  HitQueues& queues;
  u64 next_entry;  // at most `capacity`
  u32 queued = 0;
};

}  // namespace accy::spatial
