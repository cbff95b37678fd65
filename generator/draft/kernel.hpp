// What `accy init` finds out about a kernel. An empty text is one that it cannot know.
#pragma once

#include "derive/layout.hpp"

namespace accy::generator {

struct DraftParameter {
  // The parameter itself, and then its members. Where no compiler gave them, only the first is there.
  std::vector<LayoutMember> members;
  std::string template_parameter;  // that is its type, or what it points to
  std::string cpp_type;            // of a struct that is passed by value, as a pattern
  std::string remark;
  bool is_null = false;
};

struct DraftKernel {
  std::string name;                                                      // of the function, with no namespace
  std::string step_name;                                                 // as a pattern
  std::vector<std::pair<std::string, std::string>> template_parameters;  // with their defaults
  std::vector<DraftParameter> parameters;
  std::vector<fs::path> ready_files;  // that hold it, in place of the draft's sources
  bool runs_on_cpu = true;
  // The __constant__ variables that the host must fill, by their names in C++, each as a pointer to it.
  std::map<std::string, LayoutMember> constants;
  std::array<uint32_t, 3> block{};
  bool has_dynamic_shared_memory = false;
  bool is_cooperative = false;
};

struct Draft {
  std::vector<fs::path> sources;  // relative to the working folder, as all its paths are
  bool needs_nvcc = false;
  ProjectOptions project;
  std::map<std::string, StructType> structs;  // by their names without namespaces
  std::vector<DraftKernel> kernels;
};

}  // namespace accy::generator
