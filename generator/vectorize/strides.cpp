#include "vectorize/strides.hpp"

#include <algorithm>

namespace accy::generator::vectorize {
namespace {

// Whether it adds a number that only a launch knows, such as the grid's size, to an index that grows from lane to lane.
// A constant is mostly the block's size, and after such short hops the next gang finds its data in the cache.
bool is_long_hop(const Instruction& it, const Shapes& shapes) {
  const auto is_unknown_number = [&](Register each) {
    return shapes.of[each].kind == Shape::Uniform && !shapes.ssa.function.registers[each].constant;
  };
  return (it.is(Operation::Add32) || it.is(Operation::Add64)) && shapes.of[it.results[0]].lane_step() > 0 &&
         std::ranges::any_of(it.operands, is_unknown_number);
}

bool is_coalesced(const Instruction& it, const Shapes& shapes) {
  const auto words = static_cast<int64_t>(it.is(Effect::Store) ? it.operands.size() - 1 : it.results.size());
  return it.is_access() && it.space == Space::Global && shapes.of[it.operands[0]].lane_step() == it.width * words;
}

bool is_striding(const Loop& loop, const Shapes& shapes) {
  const Ssa& ssa = shapes.ssa;
  const std::vector<BlockIndex>& entries = ssa.predecessors[loop.header];
  const size_t back_edge = std::ranges::find(entries, loop.latch) - entries.begin();
  std::set<std::optional<Register>> next_values;
  for (const Phi& phi : ssa.phis[loop.header]) next_values.insert(phi.inputs[back_edge]);

  bool hops = false, streams = false;
  for (BlockIndex block = loop.header; block <= loop.latch; ++block) {
    for (const Instruction& it : ssa.function.blocks[block].code) {
      if (it.is(Effect::Barrier)) return false;  // the gangs take turns already
      hops |= is_long_hop(it, shapes) && next_values.contains(it.results[0]);
      streams |= is_coalesced(it, shapes);
    }
  }
  return hops && streams;
}

}  // namespace

std::set<BlockIndex> latches_of_striding_loops(const Shapes& shapes) {
  std::set<BlockIndex> latches;
  for (const Loop& loop : shapes.ssa.function.loops) {
    if (is_striding(loop, shapes)) latches.insert(loop.latch);
  }
  return latches;
}

}  // namespace accy::generator::vectorize
