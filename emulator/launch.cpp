// Spreads a grid's blocks over workers.
#include <algorithm>
#include <bit>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <exception>
#include <thread>
#include <vector>

#include "block.hpp"
#include "grid.hpp"
#include "shared_memory.hpp"

namespace accy::emulator {

void Grid::fail(const char* format, ...) {
  const std::lock_guard lock(mutex_);
  if (failed_.exchange(true)) return;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(call.message, call.message_size, format, arguments);
  va_end(arguments);
  changed_.notify_all();
}

void Grid::await_change(std::unique_lock<std::mutex>& lock, const uint64_t& counter, uint64_t value) {
  --busy_workers;
  changed_.wait(lock, [&] { return counter != value || failed(); });
  ++busy_workers;
}

void Grid::release_if_complete(Team& team) {
  if (team.waiting + team.exited < team.size) return;
  team.exited_at_barrier = team.exited;
  if (team.waiting == 0) {
    team.exited = 0;
    ++team.rounds_ended;
  }
  team.waiting = 0;
  ++team.barriers_passed;
  changed_.notify_all();
}

bool Grid::meet(Team& team) {
  std::unique_lock lock(mutex_);
  const uint64_t passed = team.barriers_passed;
  ++team.waiting;
  release_if_complete(team);
  await_change(lock, team.barriers_passed, passed);
  return team.exited_at_barrier == 0;
}

void Grid::leave(Team& team, bool wait) {
  std::unique_lock lock(mutex_);
  const uint64_t ended = team.rounds_ended;
  ++team.exited;
  release_if_complete(team);
  if (wait) await_change(lock, team.rounds_ended, ended);
}

namespace {

constexpr uint64_t kMaxCooperativeBlocks = 1024;
constexpr uint64_t kMaxGuardMappings = 16384;

// Idle blocks keep their stacks for the next launch. There is no lock, so none is held across a fork.
class IdleBlocks {
 public:
  ~IdleBlocks() {
    for (auto& slot : slots_) delete slot.exchange(nullptr);
  }

  Block* take() {
    for (auto& slot : slots_) {
      if (slot.load(std::memory_order_relaxed) == nullptr) continue;
      if (Block* block = slot.exchange(nullptr)) return block;
    }
    return new (std::nothrow) Block;
  }

  void put(Block* block, unsigned most) {
    for (unsigned index = 0; index < std::min(most, kSlots) && block != nullptr; ++index)
      block = slots_[index].exchange(block);
    delete block;
  }

 private:
  static constexpr unsigned kSlots = 256;
  std::atomic<Block*> slots_[kSlots]{};
};
constinit IdleBlocks idle_blocks;

// Calls work(block) with a block that is ready to run on this host thread.
template <typename Work>
void as_worker(Grid& grid, Team* cluster, Work work) {
  Block* block = idle_blocks.take();
  if (block != nullptr && block->open(grid, cluster)) {
    work(*block);
    block->close();
  } else {
    grid.fail("there is no memory for the stacks of a block's threads");
  }
  idle_blocks.put(block, std::max(grid.call.pool->threads, kMaxClusterBlocks));
}

// Where `index` goes in the seed's permutation of [0, count). Seed 0 keeps the order.
uint64_t shuffled(uint64_t index, uint64_t count, uint64_t seed) {
  if (seed == 0) return index;
  const int bits = std::bit_width(count);
  const uint64_t mask = ~uint64_t{0} >> (64 - bits);
  do {  // each round permutes the numbers of `bits` bits, so this comes back into range
    for (uint64_t round = 1; round <= 3; ++round) {
      const uint64_t key = mix(mix(seed) + round);
      index = (index * (key | 1) + (key >> 32)) & mask;
      index ^= index >> (bits + 1) / 2;
    }
  } while (index >= count);
  return index;
}

uint64_t most_workers(const accy_host_call& call) {
  const uint64_t threads = call.pool->threads;
  const uint64_t affordable = kMaxGuardMappings / volume(call.block);
  return threads > affordable && Fibers::guards_cost_mappings() ? affordable : threads;
}

// Workers take blocks in order, so that a block which waits for an earlier one waits for one that has been taken.
void run_on_pool(Grid& grid) {
  const accy_host_call& call = grid.call;
  const uint64_t blocks = volume(call.grid);
  const uint64_t workers = std::min(blocks, most_workers(call));
  const uint64_t batch = call.seed != 0 || call.strict != 0
                             ? 1
                             : std::max(uint64_t{1}, std::min(blocks / (workers * 16), 16384 / volume(call.block)));
  alignas(64) std::atomic<uint64_t> next{0};
  auto work = [&] {
    if (next.load(std::memory_order_relaxed) >= blocks) return;
    as_worker(grid, nullptr, [&](Block& block) {
      for (uint64_t first = 0; !grid.failed() && (first = next.fetch_add(batch)) < blocks;) {
        for (uint64_t index = first; index < std::min(first + batch, blocks) && !grid.failed(); ++index) {
          block.run(position(shuffled(index, blocks, call.seed), {call.grid[0], call.grid[1], call.grid[2]}));
        }
      }
    });
  };
  if (workers == 1) return work();
  const accy_task task = [](void* closure, uint64_t, uint32_t) { (*static_cast<decltype(work)*>(closure))(); };
  call.pool->parallel_for(call.pool->state, workers, task, &work);
}

// Blocks that must be alive at once need a host thread each, for its thread-local shared memory. A pool does not
// promise to run tasks at once, so these threads are the launch's own.
void run_in_teams(Grid& grid) {
  const accy_host_call& call = grid.call;
  const uint3 shape{call.cluster[0], call.cluster[1], call.cluster[2]};
  const uint3 layout{call.grid[0] / shape.x, call.grid[1] / shape.y, call.grid[2] / shape.z};
  const auto size = static_cast<unsigned>(volume(call.cluster));
  const uint64_t clusters = volume(call.grid) / size;
  const uint64_t team_count =
      call.cooperative != 0 ? clusters : std::min(clusters, std::max(uint64_t{1}, most_workers(call) / size));
  if (call.cooperative != 0) grid.cooperative_team.size = clusters * size;

  const auto work = [&](Team& team, uint64_t first, unsigned rank) {
    as_worker(grid, &team, [&](Block& block) {
      team.shared_memory[rank] = dynamic_shared();
      if (size > 1) grid.meet(team);
      const uint3 offset = position(rank, shape);
      for (uint64_t index = first; index < clusters && !grid.failed(); index += team_count) {
        const uint3 at = position(shuffled(index, clusters, call.seed), layout);
        block.run({at.x * shape.x + offset.x, at.y * shape.y + offset.y, at.z * shape.z + offset.z});
        if (call.cooperative != 0) grid.leave(grid.cooperative_team, false);
        if (size > 1) grid.leave(team, true);
      }
    });
  };

  std::vector<Team> teams;
  std::vector<std::thread> threads;
  try {
    teams.assign(team_count, Team{size});
    for (uint64_t index = 0; index < team_count * size; ++index) {
      threads.emplace_back([&, index] { work(teams[index / size], index / size, index % size); });
    }
  } catch (const std::exception& error) {
    grid.fail("cannot start a host thread for each of %zu blocks: %s", team_count * size, error.what());
  }
  for (std::thread& thread : threads) thread.join();
}

void check_geometry(Grid& grid) {
  const accy_host_call& call = grid.call;
  const auto within = [](const uint32_t(&size)[3], uint64_t most) {
    return size[0] <= most && size[1] <= most && size[2] <= most && volume(size) >= 1 && volume(size) <= most;
  };
  if (!within(call.block, kMaxThreads)) {
    grid.fail("a block of %u x %u x %u threads must have from 1 to %u", call.block[0], call.block[1], call.block[2],
              kMaxThreads);
  } else if (call.grid[0] > INT_MAX || call.grid[1] > 65535 || call.grid[2] > 65535) {
    grid.fail("a grid of %u x %u x %u blocks exceeds %d x 65535 x 65535", call.grid[0], call.grid[1], call.grid[2],
              INT_MAX);
  } else if (call.shared_bytes > kMaxSharedBytes) {
    grid.fail("%u bytes of dynamic shared memory exceed the limit of %zu", call.shared_bytes, kMaxSharedBytes);
  } else if (!within(call.cluster, kMaxClusterBlocks) || call.grid[0] % call.cluster[0] != 0 ||
             call.grid[1] % call.cluster[1] != 0 || call.grid[2] % call.cluster[2] != 0) {
    grid.fail("a cluster of %u x %u x %u blocks must divide the grid and have from 1 to %u", call.cluster[0],
              call.cluster[1], call.cluster[2], kMaxClusterBlocks);
  } else if (call.cooperative != 0 && volume(call.grid) > kMaxCooperativeBlocks) {
    grid.fail("a cooperative launch of %zu blocks exceeds the limit of %zu", volume(call.grid), kMaxCooperativeBlocks);
  }
}

}  // namespace

int launch(ThreadLoop loop, const accy_host_call& call) noexcept {
  Grid grid(loop, call);
  check_geometry(grid);
  if (!grid.failed() && volume(call.grid) != 0) {
    if (call.cooperative != 0 || volume(call.cluster) > 1) {
      run_in_teams(grid);
    } else {
      run_on_pool(grid);
    }
  }
  return grid.failed() ? 1 : 0;
}

int copy_to_symbol(void* symbol, size_t size, const accy_host_call& call) noexcept {
  const void* data = Argument<const void*>(call.parameters[0]).value;
  const uint64_t bytes = Argument<uint64_t>(call.parameters[1]).value;
  if (bytes > size) {
    std::snprintf(call.message, call.message_size, "cannot copy %zu bytes to a symbol of %zu", bytes, size);
    return 1;
  }
  if (bytes != 0) std::memcpy(symbol, data, bytes);
  return 0;
}

}  // namespace accy::emulator
