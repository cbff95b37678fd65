#include "vectorize/translate.hpp"

#include <algorithm>
#include <cmath>

#include "vectorize/emit.hpp"

namespace accy::generator::vectorize {
namespace {

// The C++ compiler's time grows faster than these. Vector instructions count once for each part of a gang.
constexpr size_t kMostInstructions = 6000, kMostVectorInstructions = 4000;
constexpr size_t kMostBlockSizes = 4;

bool any_instruction(const Function& function, const auto& holds) {
  return std::ranges::any_of(function.blocks,
                             [&](const Block& block) { return std::ranges::any_of(block.code, holds); });
}

size_t size_of(const Function& function) {
  size_t size = 0;
  for (const Block& block : function.blocks) size += block.code.size();
  return size;
}

// Code that uses volatile shared memory may count on a warp's lockstep.
bool needs_whole_warps(const Instruction& it) {
  return it.is_collective() || it.is(Effect::ActiveMask) ||
         (it.is_strong() && !it.is(Effect::Atomic) && it.space != Space::Global);
}

// Lanes on the two sides of a branch may meet in a collective, which lockstep cannot give them.
bool has_collectives_on_both_sides(const Shapes& shapes) {
  const std::vector<Block>& blocks = shapes.ssa.function.blocks;
  const auto reached_from = [&](BlockIndex first) {
    std::set<BlockIndex> reached{first};
    for (auto at = reached.begin(); at != reached.end(); ++at)
      std::ranges::copy_if(blocks[*at].successors, std::inserter(reached, reached.end()),
                           [&](BlockIndex next) { return next > *at; });
    return reached;
  };
  const auto collectives_in = [&](BlockIndex block) {
    uint32_t kinds = 0;
    for (const Instruction& it : blocks[block].code)
      kinds |= it.is_collective() || it.is(Effect::Barrier) ? 1U << static_cast<int>(*it.effect) : 0;
    return kinds;
  };
  for (BlockIndex block = 0; block < blocks.size(); ++block) {
    if (collectives_in(block) == 0 || shapes.parked[block].empty()) continue;
    const std::set<BlockIndex> after = reached_from(block);
    for (const BlockIndex parked : shapes.parked[block]) {
      for (const BlockIndex other : after.contains(parked) ? std::set<BlockIndex>{} : reached_from(parked)) {
        if (!after.contains(other) && (collectives_in(other) & collectives_in(block)) != 0) return true;
      }
    }
  }
  return false;
}

// A guess at the cycles of one gang, which only has to rank gang widths.
class Cost {
 public:
  Cost(const Shapes& shapes, uint32_t vector_lanes)
      : shapes_(shapes), lanes_(shapes.ssa.geometry.lanes), parts_(std::max(1.0, lanes_ / vector_lanes)) {}

  double per_thread() const {
    const Function& function = shapes_.ssa.function;
    double total = 2;
    for (BlockIndex block = 0; block < function.blocks.size(); ++block) {
      double cycles = shapes_.parked[block].empty() ? 0.5 : 1.5;
      for (const Instruction& it : function.blocks[block].code) cycles += of(it);
      for (const Loop& loop : function.loops) cycles *= !loop.holds(block) ? 1 : has_ragged_rounds(loop) ? 16 : 8;
      total += cycles;
    }
    return total / lanes_;
  }

 private:
  // A gang goes round as often as its slowest lane.
  bool has_ragged_rounds(const Loop& loop) const {
    for (BlockIndex index = loop.header; index <= loop.latch; ++index) {
      const Block& block = shapes_.ssa.function.blocks[index];
      const bool leaves = std::ranges::any_of(block.successors, [&](BlockIndex next) { return !loop.holds(next); });
      if (leaves && block.successors.size() == 2 && shapes_.of[block.condition].kind == Shape::Varying) return true;
    }
    return false;
  }

  double of(const Instruction& it) const {
    if (it.is(Effect::Barrier)) return 8;
    if (it.is(Effect::Atomic))
      return lanes_ == 1 || shapes_.of[it.operands[0]].kind != Shape::Uniform
                 ? lanes_ * (it.space == Space::Shared ? 2 : 12)
                 : 12 + lanes_;
    if (it.is_access()) {
      const Shape& address = shapes_.of[it.operands[0]];
      const double words = it.is(Effect::Load) ? it.results.size() : it.operands.size() - 1;
      if (address.kind == Shape::Uniform) return it.space == Space::Parameter ? 0 : 0.5 * words;
      const bool is_dense = address.stride * (address.has_index() ? address.scale : 1) == it.width * words;
      return !is_dense   ? 8 + 1.2 * lanes_ * words
             : words > 1 ? 6 + 3 * parts_ * words
                         : parts_ * (address.kind >= Shape::Indexed ? 2 : 1);
    }
    if (it.results.empty() || it.effect) return 0.3;
    const bool is_slow = !info(it.operation).runs_on_vectors;
    if (shapes_.of[it.results[0]].kind != Shape::Varying) return is_slow ? 4 : it.is(Operation::PowerOfTwo) ? 6 : 0.4;
    return (is_slow                        ? 6 + lanes_
            : it.is(Operation::PowerOfTwo) ? 6 * parts_
                                           : 0.5 * parts_) *
           (is_wide(info(it.operation).result) ? 2 : 1);
  }

  const Shapes& shapes_;
  const double lanes_, parts_;
};

// With the gang width that looks fastest. For an unknown block size, the rows are taken to be whole or not.
std::optional<std::pair<Geometry, std::string>> best_translation(const Function& function, BlockSize block,
                                                                 bool has_whole_rows, uint32_t vector_lanes) {
  const bool is_warp_wide = any_instruction(function, needs_whole_warps);
  std::optional<Ssa> best;
  double least = INFINITY;
  for (const uint32_t lanes : {32, 16, 8, 4, 1}) {
    const bool is_too_large =
        lanes > vector_lanes && size_of(function) * (lanes / vector_lanes) > kMostVectorInstructions;
    if (is_warp_wide ? lanes != 32 : (lanes != 1 && lanes < vector_lanes) || is_too_large) continue;
    Ssa ssa = to_ssa(function, {lanes, block, lanes == 1 || (block[0] != 0 ? block[0] % lanes == 0 : has_whole_rows)});
    const Shapes shapes(ssa);
    const double cost = Cost(shapes, vector_lanes).per_thread();
    if (cost >= least || has_collectives_on_both_sides(shapes)) continue;
    least = cost;
    best = std::move(ssa);
  }
  if (!best) return std::nullopt;
  return std::pair(best->geometry, emit(Shapes(*best)));
}

}  // namespace

std::string obstacle(const Kernel& kernel) {
  const Function& function = kernel.functions[0];
  if (kernel.functions.size() > 1 ||
      any_instruction(function, [](const Instruction& it) { return it.is(Effect::Call); }))
    return "it has recursion, or calls through pointers";
  if (!function.is_reducible) return "it jumps into a loop";
  if (std::ranges::any_of(function.loops, &Loop::polls)) return "it has a loop that may wait for another thread";
  if (any_instruction(function, [](const Instruction& it) { return it.is(Effect::Allocate) || it.is(Effect::Free); }))
    return "it allocates memory";
  if (kernel.required_cluster[0] != 0 || any_instruction(function, [](const Instruction& it) {
        return it.is(Effect::ClusterArrive) || it.is(Effect::ClusterWait);
      }))
    return "it has clusters";
  if (any_instruction(function, [&](const Instruction& it) {
        return it.is(Effect::BarrierArrive) ||
               (it.is(Effect::Barrier) && function.registers[it.operands[1]].constant != 0);
      })) {
    return "it has barriers for part of a block";
  }
  const bool is_warp_wide = any_instruction(function, needs_whole_warps);
  return size_of(function) > (is_warp_wide ? kMostInstructions / 2 : kMostInstructions) ? "it is too large" : "";
}

std::vector<std::string> translate(const Kernel& kernel, const std::set<BlockSize>& block_sizes,
                                   uint32_t vector_lanes) {
  if (!obstacle(kernel).empty()) return {};
  std::vector<std::string> texts;
  const auto add = [&](BlockSize block, bool has_whole_rows) {
    auto best = best_translation(kernel.functions[0], block, has_whole_rows, vector_lanes);
    if (best) texts.push_back(std::move(best->second));
    return best && best->first.lanes == 1;
  };
  const bool are_many = block_sizes.size() > kMostBlockSizes;
  for (const BlockSize& block : block_sizes) {
    if (block[0] != 0 && !are_many) add(block, true);
  }
  if (are_many || block_sizes.contains({})) {
    const bool suits_any = add({}, true);
    if (!suits_any) add({}, false);
  }
  return texts;
}

}  // namespace accy::generator::vectorize
