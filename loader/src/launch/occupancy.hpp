// How many blocks of a kernel fit on one multiprocessor. Threads and shared memory each set a limit of their own, so
// two short tables, made when the kernel is loaded, answer for any launch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace accy::loader {

// For a GPU that is only described. No multiprocessor holds more blocks or threads, or 1 KiB more of shared memory than
// one block may have.
inline uint64_t most_blocks_per_sm(uint64_t threads, uint64_t shared_bytes, uint64_t max_shared_bytes) {
  constexpr uint64_t kMostBlocks = 32, kMostThreads = 2048;
  return std::min({kMostBlocks, kMostThreads / std::max<uint64_t>(threads, 1),
                   (max_shared_bytes + 1024) / std::max<uint64_t>(shared_bytes, 1)});
}

class Occupancy {
 public:
  Occupancy() = default;

  // `ask(threads, shared_bytes)` gives the driver's answer.
  template <typename Ask>
  Occupancy(uint32_t max_threads, uint32_t max_shared_bytes, Ask ask) {
    for (uint32_t threads = 0; threads < max_threads; threads += kWarp)
      by_warps_.push_back(ask(std::min(threads + kWarp, max_threads), 0));
    for (uint32_t blocks = 1, most = max_shared_bytes; !by_warps_.empty() && blocks <= by_warps_[0]; ++blocks) {
      for (uint32_t fits = 0; fits < most;) {
        const uint32_t middle = most - (most - fits) / 2;
        ask(std::min(kWarp, max_threads), middle) >= blocks ? fits = middle : most = middle - 1;
      }
      most_shared_bytes_.push_back(most);
    }
  }

  uint64_t blocks(uint64_t threads, uint64_t shared_bytes) const {
    const uint64_t warp = (threads - 1) / kWarp;
    uint64_t count = warp < by_warps_.size() ? std::min<uint64_t>(by_warps_[warp], most_shared_bytes_.size()) : 0;
    while (count > 0 && shared_bytes > most_shared_bytes_[count - 1]) --count;
    return count;
  }

 private:
  static constexpr uint32_t kWarp = 32;

  std::vector<uint32_t> by_warps_;           // for blocks of 1, 2... warps
  std::vector<uint32_t> most_shared_bytes_;  // that each of 1, 2... blocks may have
};

}  // namespace accy::loader
