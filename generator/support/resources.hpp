#pragma once

#include "support/files.hpp"
#include "support/process.hpp"

namespace accy::generator {

inline fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

// Holds families/, emulator/ and include/. It is found from the program's own place, so that a prefix can be moved.
inline const fs::path& resource_folder() {
  static const fs::path folder = [] {
    const std::string chosen = environment_variable("ACCY_RESOURCES");
    return chosen.empty() ? own_program().parent_path().parent_path() / "share/accy" : fs::absolute(chosen);
  }();
  return folder;
}

}  // namespace accy::generator
