// Spreads a grid's clusters over workers. While a cluster waits, its worker starts others, so that cooperative grids
// and look-backs end whatever the number of host threads and the order of blocks.
#include <algorithm>
#include <bit>
#include <thread>

#include "cluster.hpp"

namespace accy::emulator {
namespace {

constexpr size_t kMaxResidentClusters = 1024;  // for each worker
constexpr u64 kShuffledClusters = 64;
constexpr u64 kPatienceNanoseconds = 5'000'000'000;

// Where `index` goes in the seed's order. A GPU starts blocks roughly in order, and CUB counts on it, so only
// neighbours change places.
u64 shuffled(u64 index, u64 count, u64 seed) {
  if (seed == 0) return index;
  const u64 first = index / kShuffledClusters * kShuffledClusters, size = std::min(kShuffledClusters, count - first);
  u64 offset = index - first;
  do {  // each round permutes the numbers below kShuffledClusters, so this comes back into range
    for (u64 round = 1; round <= 3; ++round) {
      const u64 key = mix(mix(seed) + first + round);
      offset = (offset * (key | 1) + (key >> 32)) % kShuffledClusters;
      offset ^= offset >> 3;
    }
  } while (offset >= size);
  return first + offset;
}

Memory spread_constants(List<Constant> constants) {
  Memory memory(2 * constants.size * Registers::kRowBytes);
  u8* row = memory.data();
  for (const Constant& constant : constants) {
    if (constant.is_wide) {
      std::fill_n(reinterpret_cast<u64*>(row), kWarpSize, constant.bits);
    } else {
      std::fill_n(reinterpret_cast<u32*>(row), kWarpSize, constant.bits);
    }
    row += (constant.is_wide ? 2 : 1) * Registers::kRowBytes;
  }
  return memory;
}

class Interpreter {
 public:
  explicit Interpreter(Grid& grid)
      : clusters(volume(grid.size) / volume(grid.cluster_size)),
        grid_(grid),
        constants_(spread_constants(grid.kernel.constants)) {}

  void work() {
    std::vector<std::unique_ptr<Cluster>> running;
    std::unique_ptr<Cluster> spare;
    u64 stalled_since = 0, progress_then = 0, sampled_at = 0;
    size_t last_hash = 0;
    for (u64 round = 1, stalls = 0; !grid_.failed(); ++round) {
      // A waiting thread that also writes never looks stalled.
      const bool wants_more = running.empty() || grid_.call.cooperative != 0 || stalls % 4 == 3 || round % 256 == 0;
      if (wants_more && running.size() < kMaxResidentClusters && grid_.next.load() < clusters) {
        if (const u64 index = grid_.next++; index < clusters) {
          running.push_back(spare ? std::move(spare) : std::make_unique<Cluster>(grid_, constants_.data()));
          running.back()->start(shuffled(index, clusters, grid_.call.seed));
        }
      }
      if (running.empty()) return;

      bool is_stalled = true;
      ++busy_;
      for (std::unique_ptr<Cluster>& cluster : running) {
        const Cluster::State state = cluster->run();
        is_stalled &= state == Cluster::State::Stalled;
        if (state == Cluster::State::Ended) spare = std::move(cluster);
      }
      --busy_;
      std::erase(running, nullptr);
      stalls = is_stalled ? stalls + 1 : 0;
      if (is_stalled && read_clock() - sampled_at > kPatienceNanoseconds / 8) {
        sampled_at = read_clock();
        size_t hash = 0;
        for (const std::unique_ptr<Cluster>& cluster : running) hash += cluster->hash_of_registers();
        is_stalled = std::exchange(last_hash, hash) == hash;
      }
      if (!is_stalled) {
        ++progress_;
      } else if (stalls == 1 || progress_ != progress_then) {
        stalled_since = read_clock();
        progress_then = progress_;
      } else if (read_clock() - stalled_since > kPatienceNanoseconds && busy_ == 0 && grid_.call.strict != 0) {
        throw running[0]->endless_wait();
      } else {
        std::this_thread::yield();
      }
    }
  }

  const u64 clusters;

 private:
  Grid& grid_;
  const Memory constants_;
  std::atomic<u64> progress_{0};
  std::atomic<u32> busy_{0};  // workers that are in the middle of a round, which may be a long one
};

}  // namespace

void interpret(Grid& grid) {
  Interpreter interpreter(grid);
  run_tasks(grid, std::min<u64>(interpreter.clusters, grid.call.pool->threads), [&](u64, u32) { interpreter.work(); });
}

}  // namespace accy::emulator
