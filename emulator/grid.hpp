// What the workers of one launch share.
#pragma once

#include <accy/host_abi.h>

#include <accy/emulator/runtime.hpp>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace accy::emulator {

constexpr unsigned kMaxClusterBlocks = 16;

inline uint64_t volume(const uint32_t (&size)[3]) { return uint64_t{size[0]} * size[1] * size[2]; }

// The position of the index-th element of a box, with x varying fastest.
inline uint3 position(uint64_t index, uint3 size) {
  if (index < size.x) return {static_cast<unsigned>(index), 0, 0};
  const uint64_t row = index / size.x;
  return {static_cast<unsigned>(index % size.x), static_cast<unsigned>(row % size.y),
          static_cast<unsigned>(row / size.y)};
}

// SplitMix64's finaliser.
inline uint64_t mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// Blocks that are alive at once, each on a host thread of its own: a cluster, or a cooperative grid.
struct Team {
  unsigned size = 1;
  unsigned waiting = 0;
  unsigned exited = 0;
  unsigned exited_at_barrier = 0;  // how many had when the last barrier opened
  uint64_t barriers_passed = 0;
  uint64_t rounds_ended = 0;
  unsigned char* shared_memory[kMaxClusterBlocks]{};  // of a cluster, by rank
};

class Grid {
 public:
  Grid(ThreadLoop thread_loop, const accy_host_call& host_call) : loop(thread_loop), call(host_call) {}

  // Keeps the first message, and makes all workers stop.
  [[gnu::format(printf, 2, 3)]] void fail(const char* format, ...);
  bool failed() const { return failed_.load(std::memory_order_relaxed); }

  // Waits for every block of the team that has not exited. Returns whether none has.
  bool meet(Team& team);
  // Counts the caller as exited. Once all have, the team can run another round of blocks, and `wait` waits for that.
  void leave(Team& team, bool wait);

  const ThreadLoop loop;
  const accy_host_call& call;
  Team cooperative_team;
  alignas(64) std::atomic<unsigned> busy_workers{0};  // those that are not waiting for another

 private:
  void release_if_complete(Team& team);
  void await_change(std::unique_lock<std::mutex>& lock, const uint64_t& counter, uint64_t value);

  alignas(64) std::atomic<bool> failed_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace accy::emulator
