#include "vectorize/obstacles.hpp"

namespace accy::generator::vectorize {
namespace {

// Without going round a loop.
std::set<BlockIndex> reached_from(const Function& function, BlockIndex first) {
  std::set<BlockIndex> reached{first};
  for (const BlockIndex block : reached) {
    for (const BlockIndex next : function.blocks[block].successors) {
      if (next > block) reached.insert(next);
    }
  }
  return reached;
}

// A bit for each kind of collective or barrier.
uint32_t meetings_in(const Block& block) {
  uint32_t kinds = 0;
  for (const Instruction& it : block.code) {
    if (it.is_collective() || it.is(Effect::Barrier)) kinds |= 1U << static_cast<int>(*it.effect);
  }
  return kinds;
}

}  // namespace

std::string obstacle(const Kernel& kernel) {
  const Function& function = kernel.functions[0];
  const auto has = [&](Effect effect) {
    return any_instruction(function, [=](const Instruction& it) { return it.is(effect); });
  };
  const auto counts_threads = [&](const Instruction& it) {
    return it.is(Effect::Barrier) && function.registers[it.operands[1]].constant != 0;
  };
  if (has(Effect::Call)) return "it has recursion, or calls through pointers";
  if (!function.is_reducible) return "it jumps into a loop";
  if (std::ranges::any_of(function.loops, &Loop::polls)) return "it has a loop that may wait for another thread";
  if (has(Effect::Allocate) || has(Effect::Free)) return "it allocates memory";
  if (kernel.required_cluster[0] != 0 || has(Effect::ClusterArrive) || has(Effect::ClusterWait))
    return "it has clusters";
  if (has(Effect::BarrierArrive) || any_instruction(function, counts_threads))
    return "it has barriers for part of a block";
  return "";
}

// Lanes on the two sides of a branch may meet in a collective, which lockstep cannot give them.
std::string obstacle(const Shapes& shapes) {
  const Function& function = shapes.ssa.function;
  for (BlockIndex block = 0; block < function.blocks.size(); ++block) {
    const uint32_t kinds = meetings_in(function.blocks[block]);
    if (kinds == 0 || shapes.parked[block].empty()) continue;
    const std::set<BlockIndex> after = reached_from(function, block);
    for (const BlockIndex parked : shapes.parked[block]) {
      if (after.contains(parked)) continue;
      for (const BlockIndex other : reached_from(function, parked)) {
        if (!after.contains(other) && (meetings_in(function.blocks[other]) & kinds) != 0)
          return "the lanes of a warp may synchronise from different branches";
      }
    }
  }
  return "";
}

}  // namespace accy::generator::vectorize
