// What must be compiled for an entry.
#pragma once

#include "derive/layout.hpp"

namespace accy::generator {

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
  std::vector<MemberValue> members;  // of a struct that the loader fills in
};

// A struct that a step passes.
struct PassedStruct {
  StructType type;  // it has no header if only the source defines it
  Layout layout;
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
  Overlap overlap = Overlap::None;
  std::vector<Predecessor> predecessors;  // for Overlap::OwnCall
  // Of a native function that sizes its own workspace: what that is constructed from.
  std::optional<std::vector<Passed>> workspace;
  std::array<uint32_t, 3> block{};  // of a kernel, or zeros if it depends on the call
  Restriction restriction;
  bool has_shared_bytes = false;
};

// All that decides how a family's source is compiled. Uses with equal recipes can be compiled together, as can
// those of families in one file that differ in nothing here.
struct Recipe {
  const Family* family = nullptr;
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::string> options;
  std::vector<fs::path> sources;       // relative to the family's folder
  std::set<Restriction> restrictions;  // of all the entry's uses, so that its images are for the same architectures

  bool operator==(const Recipe&) const = default;
};

// The uses of one recipe, which become one of the entry's image sets.
struct Code {
  Recipe recipe;
  std::vector<Use> uses;
  std::map<std::string, PassedStruct> structs;  // by their names in C++
  std::vector<ConstantValue> constants;
};

struct EntryCode {
  std::string target;
  std::vector<const Family*> families;  // the entry's own, then those that it inlines
  std::vector<Code> kernels;            // by image set
  std::optional<Code> native;

  bool has_overlap() const {
    const auto overlaps = [](const Use& use) { return use.overlap != Overlap::None; };
    return std::ranges::any_of(kernels, [&](const Code& code) { return std::ranges::any_of(code.uses, overlaps); });
  }
};

}  // namespace accy::generator
