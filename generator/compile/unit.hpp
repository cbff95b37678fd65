// The source file that the generator writes around a family's own.
#pragma once

#include "compile/module.hpp"
#include "derive/derive.hpp"
#include "toolchain/job.hpp"

namespace accy::generator {

// A host probe is for the host's compiler, and reads a header that CUDA source also includes.
enum class Dialect { Cuda, Native, HostProbe };

struct Unit {
  const Family* family = nullptr;
  std::string text;
  Links links;
  std::vector<std::string> sources;
  std::vector<std::string> options;
  std::vector<std::string> addresses;  // an expression for each of the module's uses, whose symbol is wanted

  // With the fields that every compiler's job shares.
  Job job(const std::string& purpose, const Tool& tool, std::vector<std::string> arguments) const;
};

// Includes the module's one source, and checks each use against the real signature. Native code also gets a function
// for each use, named by host_symbol().
Unit module_unit(const Module& module, Dialect dialect);
std::string host_symbol(const std::string& name);

// With no source, for the tools that need only the module's options.
Unit options_unit(const Module& module);
// For ready code: checks the members of its structs against their headers.
Unit members_unit(const Module& module, Dialect dialect);

// Code whose debug information gives read_layout() the struct: from its header alone, or after a module's source.
Unit layout_unit(const Family& family, const StructType& type, Dialect dialect);
Unit layout_unit(const Module& module, const StructType& type, Dialect dialect);
// The same for read_constants().
Unit constants_unit(const Family& family, const std::vector<ConstantValue>& constants, Dialect dialect);

}  // namespace accy::generator
