// What must be compiled for an entry.
#pragma once

#include "model/family.hpp"

namespace accy::generator {

// How a compiler lays out a struct.
struct Layout {
  uint32_t size = 0;
  uint32_t alignment = 0;
  std::vector<schema::FieldT> fields;
};

// One of a family's constants, for one instance.
struct ConstantValue {
  const Constant* declaration;
  std::string cpp;  // its pattern, expanded
  int64_t value = 0;
};

// A value that a step passes, to be checked against the real parameter.
struct Passed {
  bool is_pointer = false;
  Type type;  // of a pointer: the element, or none if any will do
  std::string text;
};

// A kernel that may still be running when an `overlap` step starts.
struct Predecessor {
  size_t step;  // its index in the plan
  // Parameters that may be one writable buffer: the predecessor's, then the step's own.
  std::vector<std::pair<size_t, size_t>> shared_buffers;
};

// A kernel, variable or native function that a step uses.
struct Use {
  size_t step = 0;  // its index in the plan
  schema::StepKind kind{};
  std::string name;
  std::vector<Passed> passed;
  SourceLocation place;
  bool overlap = false;
  std::vector<Predecessor> predecessors;
  // Of a native function that sizes its own workspace: what that is constructed from.
  std::optional<std::vector<Passed>> workspace;
  std::array<uint32_t, 3> block{};  // of a kernel, or zeros if it depends on the call
};

// All that decides how a family's source is compiled. Uses with equal recipes can be compiled together.
struct Recipe {
  const Family* family = nullptr;
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::string> options;

  bool operator==(const Recipe&) const = default;
};

// The uses of one recipe, which become one of the entry's image sets.
struct Code {
  Recipe recipe;
  std::vector<Use> uses;
  std::map<std::string, Layout> structs;  // that the uses pass, by the name in the family file
  std::vector<ConstantValue> constants;
};

struct EntryCode {
  std::string target;
  std::vector<const Family*> families;  // the entry's own, then those that it inlines
  std::vector<Code> kernels;            // by image set
  std::optional<Code> native;

  bool has_overlap() const {
    return std::ranges::any_of(kernels, [](const Code& code) { return std::ranges::any_of(code.uses, &Use::overlap); });
  }
};

}  // namespace accy::generator
