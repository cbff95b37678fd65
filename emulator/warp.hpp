// The state of one warp, and the results of its collectives.
#pragma once

#include <accy/emulator/runtime.hpp>
#include <cstdint>

#include "fibers.hpp"

namespace accy::emulator {

constexpr unsigned kLanes = 32;

inline unsigned lowest_bit(uint32_t bits) { return __builtin_ctz(bits); }

template <typename Visit>
void for_each_bit(uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(lowest_bit(bits));
}

struct Lane {
  Fiber* fiber;  // null before the thread starts and after it ends
  uint64_t value;
  uint64_t result;
  uint3 index;
  uint32_t mask;
  Collective collective;
  uint8_t operand;
  uint8_t width;
};

// Each live lane but the running one is in exactly one of the other sets.
struct Warp {
  uint32_t live;
  uint32_t ready;
  uint32_t yielded;
  uint32_t at_barrier;
  uint32_t at_collective;
  uint32_t converging;  // in __activemask()
  Lane lanes[kLanes];

  // If all the lanes that `lane` waits for have joined its collective, sets their results and returns them. Else 0.
  uint32_t try_collective(unsigned lane);
  // Gives each converging lane the set of those at the same place, and makes them ready.
  void converge();

 private:
  uint32_t same_value(uint32_t among, unsigned lane) const;
  uint64_t common_result(uint32_t members, const Lane& any) const;
};

const char* name_of(Collective collective);

}  // namespace accy::emulator
