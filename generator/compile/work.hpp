#pragma once

#include <functional>
#include <vector>

#include "compile/compiled_module.hpp"

namespace accy::generator {

// The compiling of one module: parts that may run at once, then a last step that joins them.
struct Work {
  std::vector<std::function<void()>> preparations;  // which parts wait for, so those of all modules start first
  std::vector<std::function<void()>> parts;
  std::function<CompiledModule()> finish;
};

// The results come in the order of the work. Frees each piece of work as it ends, so that memory holds only those in
// progress. After a failure it starts no more parts, and rethrows the earliest. Shows progress on a terminal.
std::vector<CompiledModule> run_work(std::vector<Work> work, unsigned threads);

}  // namespace accy::generator
