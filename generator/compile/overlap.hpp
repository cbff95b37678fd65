// Refuses an `overlap` step that would race with the kernels before it.
#pragma once

#include <mutex>

#include "compile/module.hpp"
#include "compile/ptx_accesses.hpp"
#include "read/architecture.hpp"
#include "support/once.hpp"

namespace accy::generator {

// A step and its predecessor can be in different modules, so this gathers their PTX first.
class OverlapCheck {
 public:
  explicit OverlapCheck(const std::vector<Member>& members);

  // From any thread. Keeps only the code that the check will read.
  void add_code(const Module& module, const Architecture& architecture, const std::string& ptx);

  // Once the steps have their symbols.
  void run();

 private:
  // The code of one CUDA version, such as "90", by the steps that run it.
  using CodeOfSteps = std::map<const schema::StepT*, std::shared_ptr<const PtxModule>>;
  using Kernel = std::pair<const PtxModule*, std::string>;

  void check(const Use& use, const CodeOfSteps& code, const std::string& version);

  std::vector<const Use*> overlapping_;
  std::set<const schema::StepT*> involved_;  // those and their predecessors
  std::mutex mutex_;
  std::map<std::string, CodeOfSteps> by_version_;
  Once<Kernel, std::set<std::string>> constant_reads_, writes_;
};

}  // namespace accy::generator
