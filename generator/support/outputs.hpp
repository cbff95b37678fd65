// Keeps a command from writing over a file that it reads, or over another that it writes.
#pragma once

#include <vector>

#include "support/files.hpp"

namespace accy::generator {

// Fails if an output is the same file as an input or as another output, by any path, symbolic link or hard
// link. Devices and pipes may be named any number of times. Call it before writing anything.
void check_outputs(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs);

}  // namespace accy::generator
