#pragma once

#include "model/family.hpp"

namespace accy::generator {

// Fails with all of the file's errors. `file` is where `document` was read.
Family read_family(const NodePtr& document, const fs::path& file);
// A file holds one family, or a list of them.
std::vector<Family> read_families(const NodePtr& document, const fs::path& file);

}  // namespace accy::generator
