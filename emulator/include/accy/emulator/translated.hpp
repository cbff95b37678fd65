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

inline constexpr u32 kEnded = ~0U;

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
    votes = counted;
    counted = 0;
  }

  ACCY_LANE_INLINE void vote(Mask lanes) { counted += __builtin_popcount(lanes); }

  Saved *first, *end, *own;
  u32 running;
  u32 votes = 0, counted = 0;  // at the last barrier, and at the coming one
};

}  // namespace accy::emulator
