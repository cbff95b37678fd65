// What this machine's processor is and can run.
#pragma once

#include <accy/accy.h>

#include <string>

namespace accy::loader {

// As `uname -m` prints it.
const char* machine();
std::string processor_model();
accy_cpu_level best_cpu_level();
const char* level_name(accy_cpu_level level);

}  // namespace accy::loader
