// The two depend on each other, so both start from the best case and grow to a fixed point.
#include "vectorize/shapes.hpp"

#include <algorithm>
#include <bit>

namespace accy::generator::vectorize {
namespace {

Shape either(const Shape& a, const Shape& b) {
  if (a.kind == Shape::Unseen || b.kind == Shape::Unseen) return a.kind == Shape::Unseen ? b : a;
  const bool is_alike = a.kind == b.kind && a.stride == b.stride && a.scale == b.scale;
  if (is_alike) return {a.kind, a.stride, a.scale, std::min(a.low_zeros, b.low_zeros)};
  if (a.kind == Shape::Indexed && b.kind == a.kind && b.scale == a.scale) return {a.kind, std::nullopt, a.scale};
  return {Shape::Varying, a.lane_step() == b.lane_step() ? a.lane_step() : std::nullopt};
}

}  // namespace

Shapes::Shapes(const Ssa& source) : ssa(source), of(ssa.function.registers.size()), parked(ssa.function.blocks.size()) {
  for (Register each = 0; each < of.size(); ++each) {
    if (const auto constant = ssa.function.registers[each].constant)
      of[each] = {Shape::Uniform, 0, 0, static_cast<uint32_t>(std::countr_zero(*constant))};
  }
  for (bool grew = true; std::exchange(grew, false);) {
    for (BlockIndex block = 0; block < parked.size(); ++block) {
      const std::vector<BlockIndex>& predecessors = ssa.predecessors[block];
      const bool is_blended = std::ranges::any_of(predecessors, [&](BlockIndex from) { return blends(from, block); });
      for (const Phi& phi : ssa.phis[block]) {
        Shape shape = of[phi.result];
        for (const std::optional<Register> input : phi.inputs) shape = input ? either(shape, of[*input]) : shape;
        if (shape.kind == Shape::Unseen) shape = {Shape::Uniform, 0};
        if (is_blended) shape = {Shape::Varying, shape.lane_step()};
        grew |= std::exchange(of[phi.result], shape) != shape;
      }
      for (const Instruction& it : ssa.function.blocks[block].code) {
        const Shape shape = shape_of(it, *this);
        for (const Register result : it.results) grew |= std::exchange(of[result], shape) != shape;
      }
      for (const Route& route : routes(block)) {
        for (const BlockIndex next : route.candidates) {
          const size_t before = parked[next].size();
          parked[next].insert(route.waiting.upper_bound(next), route.waiting.end());
          grew |= parked[next].size() != before;
        }
      }
    }
  }
}

std::vector<Route> Shapes::routes(BlockIndex index) const {
  const Block& block = ssa.function.blocks[index];
  std::vector<Route> routes;
  if (block.successors.size() == 2 && of[block.condition].kind != Shape::Uniform) {
    routes.push_back({block.successors});
  } else {
    // After a trap no lanes go on, since the launch ends.
    for (const BlockIndex next : block.successors) routes.push_back({{next}});
  }
  for (Route& route : routes) {
    route.waiting = parked[index];
    route.waiting.insert(route.taken.begin(), route.taken.end());
    route.candidates.assign(route.waiting.begin(), route.waiting.upper_bound(std::ranges::max(route.taken)));
  }
  return routes;
}

}  // namespace accy::generator::vectorize
