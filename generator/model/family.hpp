// A family file, read and checked for form. docs/family-file.md describes each key.
#pragma once

#include <optional>
#include <variant>

#include "expression/scope.hpp"
#include "model/architecture.hpp"
#include "support/lists.hpp"

namespace accy::generator {

using Condition = std::optional<Expression>;  // absent means always

struct Parameter {
  enum class Kind { Integer, Float, Boolean, Word };

  std::string name;
  std::string summary;
  Kind kind = Kind::Integer;
  std::vector<std::string> values;  // empty for any of its kind
  std::optional<Pattern> default_value;
  std::optional<int64_t> min, max;
  std::vector<std::string> candidates;
  bool tunable = false;  // it has candidates, and no argument depends on it
  Condition when;

  // The value in its one spelling. Fails if it is not allowed.
  std::string accept(const Node& value) const;
  std::string allowed() const;
};

// In the order of schema::Access.
inline const std::vector<std::string> kAccessKeys{"scalar", "in", "out", "inout"};
inline const std::string& access_name(schema::Access access) { return kAccessKeys.at(static_cast<size_t>(access)); }

struct Argument {
  std::string name;
  std::string summary;
  SourceLocation place;
  schema::Access access = schema::Access::Scalar;
  Expression type;
  std::vector<Expression> shape;
  std::optional<Expression> min, max, default_value, align;
  std::string axis;
  Condition when;
  bool optional = false;
  bool opaque = false;
  std::vector<std::string> may_alias;
};

struct Requirement {
  Expression check;
  std::string message;
};

struct Scratch {
  std::string name;
  Expression type;
  std::vector<Expression> shape;
  Condition when;
};

struct StructType {
  std::string cpp_name;
  fs::path header;  // relative to the family's folder
  SourceLocation place;
};

// A struct that the loader fills in.
struct FilledStruct {
  Pattern type;
  // Each by its whole name, such as "origin.x" or "sizes[2]".
  std::vector<std::pair<std::string, Expression>> fields;
};

using CallArgument = std::variant<Expression, FilledStruct>;
using CallArguments = std::optional<std::vector<CallArgument>>;  // absent means the family's own

// Which kernels may still be running when a step starts: those of its own call, or any in the stream.
enum class Overlap { None, OwnCall, Any };

struct Step {
  struct Kernel {
    Pattern name;
    CallArguments args;
    std::vector<Expression> grid, block, cluster;
    std::optional<Expression> shared_bytes;
    bool cooperative = false;
    Overlap overlap = Overlap::None;
  };
  struct Fill {
    Expression buffer;
    std::optional<Expression> value, count;
  };
  struct Copy {
    Expression source;
    Pattern symbol;
  };
  struct Group {
    Lets lets;
    std::vector<Step> steps;
  };
  struct Repeat {
    std::string name;
    std::vector<Expression> values;
    Group body;
  };
  // Runs the first whose `when` holds. `otherwise` is a last one with no `when`.
  struct Cases {
    std::vector<Step> steps;
  };
  struct Inline {
    std::string family;
    std::vector<std::pair<NodePtr, Pattern>> parameters;
    CallArguments args;
  };

  SourceLocation place;
  Condition when;
  std::variant<Kernel, Fill, Copy, Group, Repeat, Cases, Inline> action;
  Architectures architectures;  // empty for all
};

struct NativeFunction {
  fs::path source;  // relative to the family's folder
  Pattern name;
  CallArguments args;
  std::vector<Scratch> scratch;
  std::vector<Pattern> options;
  // What its last parameter is constructed from, if it sizes its own workspace.
  std::optional<std::vector<Expression>> workspace;
};

struct TargetRule {
  Condition when;
  Pattern pattern;
};

struct Source {
  Pattern path;                              // relative to the family's folder
  std::optional<Architecture> architecture;  // that ready code is said to be for
};

// What the command line adds to each of the user's families. Paths are relative to the working folder.
struct ProjectOptions {
  std::vector<std::string> include_folders;  // -I
  std::vector<std::string> macros;           // -D NAME or NAME=VALUE
  std::vector<std::string> cuda_options;     // --cuda-option=X
  std::string flags_file;                    // --project-flags, which has been read
};

struct Family {
  fs::path file;
  SourceLocation place;
  std::vector<SourceLocation> unfinished;  // the values that a draft marks TODO
  std::string name;
  uint32_t version = 1;
  std::string summary;
  std::string description;
  std::vector<TargetRule> targets;
  std::vector<Parameter> parameters;
  std::vector<Argument> arguments;
  std::map<std::string, StructType> types;
  Vocabulary vocabulary;
  std::vector<Requirement> requirements;
  std::vector<Expression> tune_requirements;
  std::optional<Expression> only_on_request;
  std::vector<Scratch> scratch;
  std::vector<Step> steps;

  Architectures architectures;  // empty for all
  std::vector<Source> sources;
  bool is_ready_code = false;  // PTX and cubins
  bool needs_nvcc = false;
  std::vector<std::pair<std::string, Pattern>> defines;
  std::vector<fs::path> includes;  // relative to the family's folder
  std::vector<Pattern> options;
  ProjectOptions project;
  bool cpu_is_emulated = false;
  std::optional<NativeFunction> native;

  fs::path folder() const { return folder_of(file); }
  // These fail at `key` if there is none of its name.
  const Parameter& parameter(const Node& key) const;
  const Argument& scalar(const Node& key) const;
};

// What `accy init` writes where it cannot know the value.
inline constexpr std::string_view kUnfinished = "TODO";

// Fails at `place` unless the path, from the family's folder, names such a file or folder.
fs::path existing(const Family& family, const std::string& path, fs::file_type type, const SourceLocation& place);

template <typename Named>
std::vector<std::string> names_of(const std::vector<Named>& list) {
  return mapped(list, &Named::name);
}

}  // namespace accy::generator
