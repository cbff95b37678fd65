// Reads the parts of a family file that say what a call runs.
#pragma once

#include "document/fields.hpp"
#include "model/family.hpp"

namespace accy::generator {

std::vector<Step> read_steps(const NodePtr& list, Problems& problems);
std::vector<Scratch> read_scratch(const NodePtr& list, Problems& problems);
CallArguments read_call_arguments(const Fields& fields, Problems& problems);

}  // namespace accy::generator
