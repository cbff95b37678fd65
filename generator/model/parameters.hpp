// Reads one of a family's parameters.
#pragma once

#include "document/fields.hpp"
#include "model/family.hpp"

namespace accy::generator {

// Adds the words that it can take to the vocabulary.
Parameter read_parameter(const std::string& name, const NodePtr& node, Vocabulary& vocabulary, Problems& problems);

}  // namespace accy::generator
