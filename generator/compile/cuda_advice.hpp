// Turns the errors of the toolkit's programs into what the user is shown: the errors that matter, and advice that fits
// them.
#pragma once

#include <string>

#include "model/family.hpp"

namespace accy::generator {

std::string explain_nvrtc(const std::string& errors, const Family& family);
std::string explain_nvcc(const std::string& errors, const Family& family, const fs::path& host_compiler);
std::string explain_ptxas(const std::string& errors, const std::string& toolkit_version);

}  // namespace accy::generator
