#pragma once

#include <compare>
#include <string>

#include "document/document.hpp"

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

}  // namespace accy::generator
