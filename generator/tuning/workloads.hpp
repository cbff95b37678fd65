#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace accy::generator {

struct Workload {
  std::string place;  // for messages
  std::string target;
  std::map<std::string, std::string> arguments;
};

// A YAML or JSON list of {target, arguments}.
std::vector<Workload> read_workloads(const fs::path& path);

}  // namespace accy::generator
