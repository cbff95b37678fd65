// Finds races in a cluster's shared memory, and reads of what was never written. Two accesses race if one writes, they
// are not both strong, and no synchronisation orders them. What it forgets can hide a race, but never invents one.
#pragma once

#include <optional>

#include "warp.hpp"

namespace accy::emulator {

// Threads are numbered within the cluster, by warp and lane.
struct Access {
  u32 time = 0;
  u16 thread : 15 = 0;
  u16 is_strong : 1 = 0;
  u16 place = 0;
};

struct Race {
  Access earlier;
  bool was_write;
};

class Races {
 public:
  Races(u32 warps, size_t cells);

  // Forgets the last cluster.
  void start();

  void synchronize_lanes(u32 warp, Mask lanes);
  void synchronize_warps(const std::vector<u32>& warps);
  // A fence publishes what its warp has done or seen, and a later strong read takes up all that was published.
  void publish(u32 warp);
  void take_up(u32 warp);

  Access access(u32 warp, u32 lane, const Instruction& it) const {
    return {now_, static_cast<u16>(warp * kWarpSize + lane), (it.flags & (kStrong | kSpeculative)) != 0, it.place};
  }

  std::optional<Race> read(size_t index, Access access) {
    Cell& cell = cells_[index];
    if (conflicts(cell.write, access)) return Race{cell.write, true};
    // Two readers are kept, from different warps if there are such.
    if (is_before(cell.reads[0], access)) {
      cell.reads[0] = access;
    } else if (is_before(cell.reads[1], access) || warp_of(cell.reads[1]) == warp_of(cell.reads[0])) {
      cell.reads[1] = access;
    }
    return std::nullopt;
  }

  // Threads may all store the same value, as to a flag.
  std::optional<Race> write(size_t index, Access access, bool changes_value) {
    Cell& cell = cells_[index];
    if (changes_value && conflicts(cell.write, access)) return Race{cell.write, true};
    for (const Access& read : cell.reads) {
      if (conflicts(read, access)) return Race{read, false};
    }
    cell.write = access;
    cell.is_poisoned = false;
    return std::nullopt;
  }

  // The cell's value is undefined, if `lanes` is not 0.
  Poison poison_of(size_t index, u16 reader) const {
    const Cell& cell = cells_[index];
    if (cell.write.time < start_) return {kAllLanes, reader, Poison::kUnwritten};
    return {cell.is_poisoned ? kAllLanes : 0, cell.poison_place, cell.poison_cause};
  }
  void poison(size_t index, Poison poison) {
    Cell& cell = cells_[index];
    cell.is_poisoned = true;
    cell.poison_place = poison.place;
    cell.poison_cause = poison.cause;
  }

 private:
  struct Cell {
    Access write, reads[2];
    u16 poison_place = 0;
    Poison::Cause poison_cause{};
    bool is_poisoned = false;
  };

  static u32 warp_of(Access access) { return access.thread / kWarpSize; }

  bool is_before(Access earlier, Access later) const {
    if (earlier.time < seen_[warp_of(later) * warps_ + warp_of(earlier)]) return true;
    return warp_of(earlier) == warp_of(later) &&
           (earlier.thread == later.thread ||
            earlier.time < lane_seen_[later.thread * kWarpSize + earlier.thread % kWarpSize]);
  }
  bool conflicts(Access earlier, Access later) const {
    return !is_before(earlier, later) && !(earlier.is_strong && later.is_strong);
  }

  u32 warps_;
  u32 now_ = 0, start_ = 0;
  std::vector<Cell> cells_;
  // For each pair of warps, and of lanes in a warp: the first is ordered after all that the second did before this
  // time.
  std::vector<u32> seen_, lane_seen_;
  std::vector<u32> published_, merged_;
};

}  // namespace accy::emulator
