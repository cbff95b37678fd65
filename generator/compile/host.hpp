#pragma once

#include "compile/unit.hpp"
#include "compile/work.hpp"
#include "toolchain/runner.hpp"
#include "toolchain/toolchain.hpp"

namespace accy::generator {

// Makes shared objects: of native code, and of CUDA source on the emulator.
class HostBackend {
 public:
  HostBackend(HostCompiler compiler, Runner& runner);

  // For the named x86-64 levels, or for all if none is named.
  Work native(const Module& module, const std::vector<std::string>& level_names) const;
  Work emulated(const Module& module) const;

  // Of the struct's header alone, and as the module's emulated kernels see it.
  Layout layout_of(const Family& family, const StructType& type) const;
  Layout layout_in(const Module& module, const StructType& type) const;
  std::vector<int64_t> values_of(const Family& family, const std::vector<ConstantValue>& constants) const;

 private:
  std::vector<std::string> flags(const std::vector<std::string>& more) const;
  std::vector<std::string> link_flags() const;
  std::string emulator_object(const Unit& unit, const std::vector<std::string>& more_flags = {}) const;
  // An image with debug information.
  std::string probe(const Unit& unit) const;
  const NamedBytes& emulator_runtime() const;
  Image link_image(const std::string& stem, schema::CpuLevel level, Job& link) const;
  CompiledModule result(const Module& module, CompiledModule::Kind kind, std::vector<Image> images) const;

  HostCompiler compiler_;
  Runner& runner_;
  mutable std::mutex runtime_mutex_;
  mutable NamedBytes runtime_;
};

}  // namespace accy::generator
