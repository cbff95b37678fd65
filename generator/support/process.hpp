#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace accy::generator {

struct ProcessResult {
  int status = 0;  // 128 + N if signal N ended it; 127 if it could not start
  int signal = 0;  // that N, which a status above 128 alone does not prove
  std::string output;
  std::string errors;
};

// Runs a program, with no shell and no input. `environment` holds NAME=VALUE settings to add.
ProcessResult run_process(std::vector<std::string> argv, const fs::path& folder = {},
                          std::vector<std::string> environment = {});

// A name without a slash is looked up in PATH. Empty if there is no such program.
fs::path find_program(const fs::path& name);

// Empty if it is not set.
std::string environment_variable(const char* name);

// While one exists, Ctrl-C and its kin make run_process stop its program and fail, so that destructors remove what is
// half written. Its own destructor then delivers the signal.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts();
};

}  // namespace accy::generator
