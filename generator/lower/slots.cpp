// A linear scan. Each lane has its own column of every slot, so lanes that take different paths never clash.
#include "lower/slots.hpp"

#include <algorithm>
#include <queue>

#include "lower/flow.hpp"

namespace accy::generator::lower {
namespace {

struct Interval {
  auto operator<=>(const Interval&) const = default;

  uint32_t begin = UINT32_MAX, end = 0;
  Register owner = 0;
};

// An instruction reads at one position and writes at the next, so a result can take an operand's slot.
std::vector<Interval> live_intervals(const Function& function) {
  std::vector<Interval> intervals(function.registers.size());
  uint32_t position = 0;
  const auto touch = [&](const std::vector<Register>& registers) {
    for (const Register each : registers) intervals[each] = {std::min(intervals[each].begin, position), position, each};
  };
  const Lists live = live_registers(function);
  for (BlockIndex index = 0; index < function.blocks.size(); ++index, ++position) {
    const Block& block = function.blocks[index];
    touch(live[index]);
    for (const Instruction& it : block.code) {
      touch(it.operands);
      ++position;
      touch(it.results);
      ++position;
    }
    if (block.successors.size() == 2) touch({block.condition});
    for (const BlockIndex next : block.successors) touch(live[next]);
  }
  std::erase_if(intervals,
                [&](const Interval& it) { return it.begin > it.end || function.registers[it.owner].constant; });
  std::ranges::sort(intervals);
  return intervals;
}

}  // namespace

Slots::Slots(const Function& function) : of(function.registers.size()) {
  using Taken = std::pair<uint32_t, uint32_t>;  // until when, and which
  std::priority_queue<Taken, std::vector<Taken>, std::greater<>> narrow, wide;
  for (const Interval& interval : live_intervals(function)) {
    auto& taken = is_wide(function.registers[interval.owner].type) ? wide : narrow;
    of[interval.owner] = taken.size();
    if (!taken.empty() && taken.top().first < interval.begin) {
      of[interval.owner] = taken.top().second;
      taken.pop();
    }
    taken.emplace(interval.end, of[interval.owner]);
  }
  narrow_count = narrow.size();
  wide_count = wide.size();
}

}  // namespace accy::generator::lower
