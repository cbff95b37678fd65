#pragma once

#include "report/launch_preview.hpp"

namespace accy::generator {

// A manifest that builds these entries again.
std::string manifest_text(const Contents& contents, const std::vector<LaunchPreview>& entries);

}  // namespace accy::generator
