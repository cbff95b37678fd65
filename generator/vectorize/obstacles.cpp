#include "vectorize/obstacles.hpp"

namespace accy::generator::vectorize {
namespace {

std::set<BlockIndex> reached_from(const Function& function, BlockIndex first, bool goes_round_loops = false) {
  std::set<BlockIndex> reached{first};
  for (std::vector pending{first}; !pending.empty();) {
    const BlockIndex block = pending.back();
    pending.pop_back();
    for (const BlockIndex next : function.blocks[block].successors) {
      if ((goes_round_loops || next > block) && reached.insert(next).second) pending.push_back(next);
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

bool has_barrier(const Block& block) {
  return std::ranges::any_of(block.code, [](const Instruction& it) { return it.is(Effect::Barrier); });
}

bool may_read_from(const Instruction& load, const Instruction& write) {
  const auto is_vague = [](const Instruction& it) { return it.object.origin <= Origin::Several; };
  const bool spaces_meet = load.space == write.space || load.space == Space::Generic || write.space == Space::Generic;
  return load.is(Effect::Load) && load.space != Space::Local && load.space != Space::Parameter && spaces_meet &&
         (load.object == write.object || is_vague(load) || is_vague(write));
}

// A barrier waits for threads that have left its loop to end. Parked lanes would write too late for those that stay.
bool reads_from_parked_lanes(const Function& function, BlockIndex barrier, BlockIndex parked) {
  const std::set<BlockIndex> leaving = reached_from(function, parked, true);
  std::vector<Instruction> writes;
  for (const BlockIndex block : leaving) {
    if (has_barrier(function.blocks[block])) return false;  // the code tests that no lanes wait there
    std::ranges::copy_if(function.blocks[block].code, std::back_inserter(writes),
                         [](const Instruction& it) { return it.is_access() && !it.is(Effect::Load); });
  }
  const auto reads_one = [&](const Instruction& it) {
    return std::ranges::any_of(writes, [&](const Instruction& write) { return may_read_from(it, write); });
  };
  return std::ranges::any_of(reached_from(function, barrier, true), [&](BlockIndex block) {
    return !leaving.contains(block) && std::ranges::any_of(function.blocks[block].code, reads_one);
  });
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
      if (has_barrier(function.blocks[block]) && reads_from_parked_lanes(function, block, parked))
        return "some lanes of a warp may leave a loop with a barrier, and write what the others read";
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
