#pragma once

#include "report/derived.hpp"

namespace accy::generator {

// A manifest that builds these entries again.
std::string manifest_text(const Contents& contents, const std::vector<Derived>& entries);

}  // namespace accy::generator
