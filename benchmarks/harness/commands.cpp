#include "commands.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace accy::bench {

void Folder::run(const Words& command) const {
  const generator::ProcessResult result = generator::run_process(command, path());
  if (result.status != 0) generator::fail(generator::join(command, " "), ": ", result.errors);
}

double Folder::peak_memory(const Words& command) const {
  // A child of its own, whose usage covers just this command.
  const pid_t child = fork();
  if (child == 0) {
    const generator::ProcessResult result = generator::run_process(command, path());
    if (result.status != 0) std::cerr << result.errors;
    _exit(result.status);
  }
  int status = 1;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  if (status != 0) generator::fail(generator::join(command, " "), " failed");
  return 1024.0 * usage.ru_maxrss;
}

}  // namespace accy::bench
