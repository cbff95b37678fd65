// All that translated code includes.
#pragma once

#include <accy/emulator/gang_collectives.hpp>
#include <accy/emulator/gang_memory.hpp>
#include <accy/emulator/program.hpp>

namespace accy::emulator {

// Goes through the blocks of a grid, or the threads of a block, without dividing.
struct Counter {
  Counter() = default;
  Counter(u64 index, u32 size_x, u32 size_y)
      : at{u32(index % size_x), u32(index / size_x % size_y), u32(index / size_x / size_y)} {}

  ACCY_LANE_INLINE void advance(u32 step, u32 size_x, u32 size_y) {
    if ((at[0] += step) != size_x) return;
    at[0] = 0;
    if (++at[1] != size_y) return;
    at[1] = 0;
    ++at[2];
  }

  u32 at[3] = {};
};

// The order in which a worker runs its blocks: each whole, or with `ByRows` one row of threads in each of several
// neighbouring blocks, then the next row. A kernel on a 2-D array then streams through memory, and does not hop by
// tiles.
template <bool ByRows>
class Sweep {
 public:
  ACCY_LANE_INLINE Sweep(const accy_host_call& call, u64 first_block, u64 end_block)
      : block(first_block), block_index(first_block, call.grid[0], call.grid[1]), call_(call), end_(end_block) {
    start_run();
  }

  ACCY_LANE_INLINE void advance() {
    ++block;
    if constexpr (ByRows) {
      if (block < run_end_) return void(++block_index.at[0]);
      first_thread += call_.block[0];
      row.advance(call_.block[0], call_.block[0], call_.block[1]);
      if (row.at[2] < call_.block[2]) {
        block = run_end_ - run_blocks_;
        block_index.at[0] -= run_blocks_ - 1;
        return;
      }
    }
    block_index.advance(1, call_.grid[0], call_.grid[1]);
    start_run();
  }

  u64 block;
  Counter block_index;
  // Of the threads that run next.
  u32 first_thread = 0;
  Counter row;

 private:
  static constexpr u64 kLongestRun = 256;

  ACCY_LANE_INLINE void start_run() {
    using meaning::smaller;
    run_blocks_ = smaller(smaller(end_ - block, kLongestRun), u64{call_.grid[0] - block_index.at[0]});
    run_end_ = block + run_blocks_;
    first_thread = 0;
    row = {};
  }

  const accy_host_call call_;
  u64 end_, run_end_ = 0, run_blocks_ = 0;
};

inline constexpr u32 kEnded = ~0U;

// Each round of a striding loop is one more stream for the processor to follow, and fewer pay more for the turns.
inline constexpr u32 kRoundsPerTurn = 4;

// The gangs of a block, which take turns from one barrier to the next. Saved::resume says where each goes on.
template <typename Saved>
struct Turns {
  ACCY_LANE_INLINE Turns(u8* memory, u32 gangs)
      : first(reinterpret_cast<Saved*>(memory)), end(first + gangs), own(first), running(gangs) {
    for (Saved* each = first; each != end; ++each) each->resume = 0;
  }

  ACCY_LANE_INLINE void pass(u32 resume) {
    own->resume = resume;
    if (++own != end) [[likely]] {
      return;
    }
    own = first;
    holds_barrier = has_paused;
    has_paused = false;
    if (holds_barrier) return;
    votes = counted;
    counted = 0;
  }

  // Counts a round of a striding loop.
  ACCY_LANE_INLINE bool has_rounds_left() { return --rounds_left != 0; }

  // Ends a gang's turn before it has come to the next barrier.
  ACCY_LANE_INLINE void pause(u32 resume) {
    has_paused = true;
    rounds_left = kRoundsPerTurn;
    pass(resume);
  }

  ACCY_LANE_INLINE void vote(Mask lanes) { counted += __builtin_popcount(lanes); }

  Saved *first, *end, *own;
  u32 running;
  u32 votes = 0, counted = 0;  // at the last barrier, and at the coming one
  u32 rounds_left = kRoundsPerTurn;
  bool has_paused = false;     // some gang, in this round of turns
  bool holds_barrier = false;  // the same of the last round, so those at the barrier must stay there
};

}  // namespace accy::emulator
