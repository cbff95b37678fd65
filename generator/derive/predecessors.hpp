#pragma once

#include "derive/code.hpp"

namespace accy::generator {

// For the last step of `plan`, which has `overlap`. The plan's slots are still ids of the graph.
std::vector<Predecessor> find_predecessors(const Graph& graph, const schema::EntryT& entry, const schema::PlanT& plan);

}  // namespace accy::generator
