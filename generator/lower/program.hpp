// Lowers the kernels of a PTX module. They share its variables, and the names of its source lines.
#pragma once

#include <map>
#include <set>

#include "lower/code.hpp"
#include "ptx/module.hpp"

namespace accy::generator::lower {

// PTX that the CPU cannot run. The text names its line and its feature.
struct Unsupported {
  std::string text;
  bool has_place = false;
};

// Where a kernel's parameters hold the address of a buffer that the loader has checked.
struct BufferPlace {
  bool operator==(const BufferPlace&) const = default;

  size_t parameter;
  uint32_t byte_offset;
  size_t index;  // among the buffers that the loader describes
};

class Program {
 public:
  // A fault in one of the toolkit's files is blamed on the line that called it.
  Program(const ptx::Module& source, std::set<std::string_view> toolkit_files, bool keeps_paths = false);

  Kernel lower_kernel(const ptx::Function& kernel, const std::vector<BufferPlace>& buffers);

  // Each adds the thing to those that the image needs.
  uint32_t index_of(const ptx::Variable& variable);
  uint32_t number_of(const ptx::Function& function);
  uint16_t place_of(const ptx::Body& body, uint32_t location, const ptx::Function& function);

  const ptx::Module& module;
  std::vector<const ptx::Variable*> variables;
  std::map<std::string_view, uint32_t> function_numbers;
  std::vector<std::string> places{"the kernel"};
  std::vector<std::pair<std::string_view, uint32_t>> lines{{}};  // the file and the line of each place

 private:
  std::set<std::string_view> toolkit_files_;
  bool keeps_paths_;
  std::map<const ptx::Variable*, uint32_t> variable_indices_;
  std::map<std::string, uint16_t> place_indices_;
};

}  // namespace accy::generator::lower
