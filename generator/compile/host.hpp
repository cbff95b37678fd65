#pragma once

#include <accy/format/architecture.hpp>

#include "compile/unit.hpp"
#include "compile/work.hpp"
#include "toolchain/runner.hpp"
#include "toolchain/toolchain.hpp"

namespace accy::generator {

struct CpuLevel {
  const char* name() const { return kCpuLevelNames.at(static_cast<size_t>(level)); }

  schema::CpuLevel level;
  uint32_t vector_bytes;
  std::vector<std::string> flags;
  std::string highway_check;
};

// Runs the host's C++ compiler, and makes the shared objects of native code.
class HostBackend {
 public:
  // For the named x86-64 levels, or for all if none is named. With `debug`, images keep their symbols, lines and real
  // paths.
  HostBackend(HostCompiler compiler, const std::vector<std::string>& level_names, bool debug, Runner& runner);

  Work native(const Module& module) const;

  // An image with debug information. `cuda_headers` is the toolkit's include folder, or empty.
  std::string probe(Unit unit, const fs::path& cuda_headers = {}) const;

  // For other back ends. A job needs its sources added, and can then be run to an object or to an image.
  Job job(std::string description, const std::vector<std::string>& more_flags) const;
  std::string object(Job job) const;
  Image shared_object(Job job, const CpuLevel& level) const;
  CompiledModule result(const Module& module, CompiledModule::Kind kind, std::vector<Image> images) const;
  const std::vector<CpuLevel>& levels() const { return levels_; }
  const CpuLevel& baseline() const;
  bool is_debug() const { return debug_; }

 private:
  std::vector<std::string> flags(const std::vector<std::string>& more) const;
  std::vector<std::string> link_flags() const;
  void add_debug_flags(Job& job) const;

  HostCompiler compiler_;
  std::vector<CpuLevel> levels_;
  bool debug_;
  Runner& runner_;
};

}  // namespace accy::generator
