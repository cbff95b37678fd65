// Reports for programs. Each ends with a newline.
#pragma once

#include "report/launch_preview.hpp"
#include "tuning/race.hpp"

namespace accy::generator {

std::string bundle_json(const Contents& contents, const std::vector<LaunchPreview>& entries);
std::string timing_json(const std::string& target, const accy_device_info& device, const Timing& timing);

}  // namespace accy::generator
