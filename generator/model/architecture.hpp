#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>

#include "document/fields.hpp"

namespace accy::generator {

struct Architecture {
  enum class Kind { Cubin, Ptx, Cpu, Emulator };

  Kind kind;
  int capability = 0;  // 90 for sm_90
  std::string suffix;  // "a", "f" or empty

  static Architecture parse(const std::string& name, const SourceLocation& place);

  bool is_cuda() const { return kind == Kind::Cubin || kind == Kind::Ptx; }
  // "90a"
  std::string cuda_version() const { return concat(capability, suffix); }
  std::string name() const;
  auto operator<=>(const Architecture&) const = default;  // NOLINT(modernize-use-nullptr): a fault of clang-tidy 14
};

// With the place that asked for each.
using Architectures = std::map<Architecture, SourceLocation>;

// The value of an `architectures` key, which may be missing.
Architectures read_architectures(const NodePtr& list, Problems& problems);
std::vector<std::string> names_of(const Architectures& architectures);

// The `architectures` around a step: those of its instance, its family and its groups. Code must be for one of each.
struct Restriction {
  bool admits(const Architecture& code) const;
  auto operator<=>(const Restriction&) const = default;  // NOLINT(modernize-use-nullptr): a fault of clang-tidy 14

  std::set<std::vector<std::string>> lists;
};

// What to compile for steps with these restrictions, in a bundle for `wanted`. A step for sm_90a adds that to a bundle
// that serves such a GPU, where it takes the place of sm_90.
std::vector<Architecture> architectures_for(const std::set<Restriction>& restrictions, const Architectures& wanted);

}  // namespace accy::generator
