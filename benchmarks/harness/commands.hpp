// For benchmarks that time whole programs.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace accy::bench {

using Words = std::vector<std::string>;

// A temporary working folder. A command that fails throws.
class Folder : public generator::TemporaryFolder {
 public:
  void run(const Words& command) const;
  // Runs it, and returns the most bytes that any of its processes held.
  double peak_memory(const Words& command) const;
};

}  // namespace accy::bench
