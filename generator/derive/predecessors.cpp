#include "derive/predecessors.hpp"

#include "derive/operands.hpp"

namespace accy::generator {
namespace {

// Whether two buffers may be the same memory, which a kernel may write.
bool may_share(const Graph& graph, const schema::EntryT& entry, Graph::Id a, Graph::Id b) {
  const auto argument = [&](int64_t number) {
    return number >= 0 && static_cast<size_t>(number) < entry.arguments.size() ? entry.arguments[number].get()
                                                                               : nullptr;
  };
  for (const int64_t first : graph.choices(a)) {
    if (first < 0 || (argument(first) != nullptr && argument(first)->access == schema::Access::In)) continue;
    for (const int64_t second : graph.choices(b)) {
      if (first == second && graph.may_equal(a, b)) return true;
      if (argument(first) != nullptr && argument(second) != nullptr && (argument(first)->may_alias >> second & 1) != 0)
        return true;
    }
  }
  return false;
}

bool may_share(const Graph& graph, const schema::EntryT& entry, const std::vector<Graph::Id>& first,
               const std::vector<Graph::Id>& second) {
  return std::ranges::any_of(first, [&](Graph::Id a) {
    return std::ranges::any_of(second, [&](Graph::Id b) { return may_share(graph, entry, a, b); });
  });
}

}  // namespace

std::vector<Predecessor> find_predecessors(const Graph& graph, const schema::EntryT& entry, const schema::PlanT& plan) {
  const schema::StepT& step = *plan.steps.back();
  std::vector<Predecessor> predecessors;
  for (size_t index = plan.steps.size() - 1; index-- > 0;) {
    const schema::StepT& earlier = *plan.steps[index];
    if (graph.implies(step.when, earlier.when, false)) continue;
    if (earlier.kind == schema::StepKind::Kernel) {
      Predecessor& predecessor = predecessors.emplace_back(Predecessor{index});
      for (size_t i = 0; i < earlier.operands.size(); ++i) {
        for (size_t j = 0; j < step.operands.size(); ++j) {
          if (may_share(graph, entry, buffers_in(earlier, i), buffers_in(step, j)))
            predecessor.shared_buffers.emplace_back(i, j);
        }
      }
    }
    // Such a step lets the next one start only when all before it have ended.
    if ((!earlier.overlap || earlier.overlaps_any) && graph.implies(step.when, earlier.when, true)) break;
  }
  return predecessors;
}

}  // namespace accy::generator
