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

// Whether the order of two threads' accesses may matter.
bool may_conflict(const Instruction& a, const Instruction& b, const Shapes& shapes) {
  if (!b.is_access() || b.space == Space::Local || b.space == Space::Parameter) return false;
  if (a.effect == b.effect && !a.is(Effect::Store)) return false;
  // As in `out[i] += sum`, where each thread has an element of its own.
  const bool is_own_element =
      a.operands[0] == b.operands[0] && shapes.of[a.operands[0]].kind != Shape::Uniform && a.offset == b.offset;
  const auto is_vague = [](const Instruction& it) { return it.object.origin <= Origin::Several; };
  const bool spaces_meet = a.space == b.space || a.space == Space::Generic || b.space == Space::Generic;
  return !is_own_element && spaces_meet && (a.object == b.object || is_vague(a) || is_vague(b));
}

// A barrier waits for threads that have left its loop to end. Parked lanes would run only after those that stay.
bool depends_on_parked_lanes(const Shapes& shapes, BlockIndex barrier, BlockIndex parked) {
  const Function& function = shapes.ssa.function;
  const std::set<BlockIndex> leaving = reached_from(function, parked, true);
  std::vector<const Instruction*> late;
  for (const BlockIndex block : leaving) {
    if (has_barrier(function.blocks[block])) return false;  // the code tests that no lanes wait there
    for (const Instruction& it : function.blocks[block].code) {
      if (it.is_access() && it.space != Space::Local && it.space != Space::Parameter) late.push_back(&it);
    }
  }
  return std::ranges::any_of(reached_from(function, barrier, true), [&](BlockIndex block) {
    return std::ranges::any_of(function.blocks[block].code, [&](const Instruction& it) {
      // Stores that all threads end with go to elements of their own.
      const auto conflicts = [&](const Instruction* other) {
        const bool are_last_stores = leaving.contains(block) && it.is(Effect::Store) && other->is(Effect::Store) &&
                                     shapes.of[it.operands[0]].kind != Shape::Uniform;
        return !are_last_stores && may_conflict(*other, it, shapes);
      };
      return std::ranges::any_of(late, conflicts);
    });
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
      if (has_barrier(function.blocks[block]) && depends_on_parked_lanes(shapes, block, parked))
        return "some lanes of a warp may leave a loop with a barrier, and share memory with those that stay";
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
