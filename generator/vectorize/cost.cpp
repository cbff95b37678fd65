#include "vectorize/cost.hpp"

#include <algorithm>

namespace accy::generator::vectorize {
namespace {

// In cycles of one gang.
class Cost {
 public:
  Cost(const Shapes& shapes, uint32_t vector_lanes)
      : shapes_(shapes), lanes_(shapes.ssa.geometry.lanes), parts_(std::max(1.0, lanes_ / vector_lanes)) {}

  double of_kernel() const {
    const Function& function = shapes_.ssa.function;
    double total = 2;
    for (BlockIndex block = 0; block < function.blocks.size(); ++block) {
      double cycles = shapes_.parked[block].empty() ? 0.5 : 1.5;
      for (const Instruction& it : function.blocks[block].code) cycles += it.effect ? of_effect(it) : of_operation(it);
      for (const Loop& loop : function.loops) {
        if (loop.holds(block)) cycles *= has_ragged_rounds(loop) ? 16 : 8;
      }
      total += cycles;
    }
    return total;
  }

 private:
  // A gang goes round as often as its slowest lane. An index that is only thought to be linear is not ragged.
  bool has_ragged_rounds(const Loop& loop) const {
    const auto is_irregular = [&](Register each) {
      return shapes_.of[each].kind == Shape::Varying && !shapes_.of[each].stride;
    };
    for (BlockIndex index = loop.header; index <= loop.latch; ++index) {
      const Block& block = shapes_.ssa.function.blocks[index];
      const bool leaves = std::ranges::any_of(block.successors, [&](BlockIndex next) { return !loop.holds(next); });
      const bool compares_irregulars = std::ranges::any_of(block.code, [&](const Instruction& it) {
        return !it.effect && shapes_.ssa.function.registers[it.results[0]].type == Type::Predicate &&
               shapes_.ssa.function.registers[it.operands[0]].type != Type::Predicate &&
               std::ranges::any_of(it.operands, is_irregular);
      });
      if (leaves && compares_irregulars) return true;
    }
    return false;
  }

  double of_access(const Instruction& it) const {
    const Shape& address = shapes_.of[it.operands[0]];
    if (it.is(Effect::Atomic)) {
      const double each = it.space == Space::Shared ? 2 : 12;
      return address.kind == Shape::Uniform ? each + lanes_ : each * lanes_;
    }
    const double words = it.is(Effect::Load) ? it.results.size() : it.operands.size() - 1;
    if (address.kind == Shape::Uniform) return it.space == Space::Parameter ? 0 : 0.5 * words;
    if (address.lane_step() == 0 && it.is(Effect::Load)) return parts_ + words;
    if (address.lane_step() != it.width * words) return 8 + 1.2 * lanes_ * words;
    if (words > 1) return 6 + 3 * parts_ * words;
    return parts_ * (address.kind >= Shape::Indexed ? 2 : 1);  // with the test for consecutive lanes
  }

  double of_effect(const Instruction& it) const {
    if (it.is_access()) return of_access(it);
    return it.is(Effect::Barrier) ? 8 : 0.3;
  }

  double of_operation(const Instruction& it) const {
    const OperationInfo& about = info(it.operation);
    const double instructions = it.is(Operation::PowerOfTwo) ? 12 : it.is(Operation::Multiply64) ? 5 : 1;
    if (!about.runs_on_vectors && shapes_.of[it.results[0]].stride == 0) return 8 + parts_;
    if (shapes_.of[it.results[0]].kind != Shape::Varying) return about.runs_on_vectors ? 0.4 * instructions : 4;
    return (about.runs_on_vectors ? 0.5 * instructions * parts_ : 6 + lanes_) * (is_wide(about.result) ? 2 : 1);
  }

  const Shapes& shapes_;
  const double lanes_, parts_;
};

}  // namespace

double cycles_per_thread(const Shapes& shapes, uint32_t vector_lanes) {
  return Cost(shapes, vector_lanes).of_kernel() / shapes.ssa.geometry.lanes;
}

}  // namespace accy::generator::vectorize
