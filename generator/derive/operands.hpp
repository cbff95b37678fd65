// Turns the values that a step passes into its operands.
#pragma once

#include "expression/scope.hpp"

namespace accy::generator {

// Also adds the parts and members that it refers to. `text` and `place` are for errors.
void add_operand(const Graph& graph, const Value& value, const std::string& text, const SourceLocation& place,
                 schema::StepT& step);

// The slots of the numbers of the buffers in one of the step's operands.
std::vector<Graph::Id> buffers_in(const schema::StepT& step, size_t operand);

}  // namespace accy::generator
