#pragma once

#include "draft/kernel.hpp"

namespace accy::generator {

// The kernel's family, as an item of a list in a family file in `folder`.
std::string family_text(const std::string& name, const DraftKernel& kernel, const Draft& draft, const fs::path& folder);

}  // namespace accy::generator
