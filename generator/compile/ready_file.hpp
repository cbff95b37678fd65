// A .ptx or .cubin file that another compiler made, and what it says of its own kernels.
#pragma once

#include "compile/compiled_module.hpp"

namespace accy::generator {

struct ReadyParameter {
  uint32_t bytes = 0;
  std::optional<ptx::Type> type;   // a cubin has none, nor has a struct
  uint32_t pointee_alignment = 0;  // if it is marked as a pointer
  bool is_read = true;
};

struct ReadyKernel {
  std::vector<ReadyParameter> parameters;
  std::array<uint32_t, 3> required_block{};
  bool has_dynamic_shared_memory = false;
};

struct ReadyFile {
  explicit ReadyFile(const fs::path& file);

  bool is_cubin() const { return architecture.kind == Architecture::Kind::Cubin; }

  // By the name of each use. Fails if the file lacks one, or a step's arguments differ from the kernel's parameters.
  std::map<std::string, std::string> symbols_of(const Module& module) const;
  // With only what the module uses.
  ModulePtx ptx_of(const Module& module) const;

  fs::path path;
  std::string bytes;
  Architecture architecture;
  std::map<std::string, ReadyKernel> kernels;  // by symbol
  std::set<std::string> variables;
};

}  // namespace accy::generator
