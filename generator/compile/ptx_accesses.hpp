// What a kernel's PTX does with the memory behind its parameters and its module's variables.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace accy::generator {

// Memory goes by a variable's symbol or by parameter_name(). A pointer that is itself read from memory is not followed.
std::string parameter_name(std::string_view kernel, size_t index);

class PtxModule {
 public:
  explicit PtxModule(std::string text);
  PtxModule(const PtxModule&) = delete;

  // Each covers the functions that the kernel calls.
  bool waits_for_previous_kernel(std::string_view kernel) const;
  std::set<std::string> memory_written(std::string_view kernel) const;
  // By ld.global.nc, which the compiler is free to move above a wait.
  std::set<std::string> memory_read_as_constant(std::string_view kernel) const;

 private:
  // The kernel's first.
  std::vector<std::string_view> reachable_bodies(std::string_view kernel) const;

  std::string text_;
  std::map<std::string_view, std::string_view> kernels_, functions_;  // their bodies, by symbol
};

}  // namespace accy::generator
