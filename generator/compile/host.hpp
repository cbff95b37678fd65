#pragma once

#include "compile/images.hpp"
#include "compile/runner.hpp"
#include "compile/toolchain.hpp"
#include "compile/unit.hpp"
#include "compile/work.hpp"

namespace accy::generator {

// Makes shared objects: of native code, and of CUDA source on the emulator.
class HostBackend {
 public:
  HostBackend(HostCompiler compiler, Runner& runner, ImageSink& images);

  // When these are done, the module's entries have their images and symbols.
  Work native(const Module& module) const;
  Work emulated(const Module& module, bool for_emulator) const;

  // Of the struct's header alone, and as the module's emulated kernels see it.
  Layout layout_of(const Family& family, const StructType& type) const;
  Layout layout_in(const Module& module, const StructType& type) const;

 private:
  std::vector<std::string> flags(const std::vector<std::string>& more) const;
  std::vector<std::string> link_flags() const;
  std::string emulator_object(const Unit& unit, const std::vector<std::string>& more_flags = {}) const;
  Layout probe(const Unit& unit) const;
  const NamedBytes& emulator_runtime() const;
  std::string add_image(const std::string& stem, schema::CpuLevel level, Job& link) const;

  HostCompiler compiler_;
  Runner& runner_;
  ImageSink& images_;
  mutable std::mutex runtime_mutex_;
  mutable NamedBytes runtime_;
};

}  // namespace accy::generator
