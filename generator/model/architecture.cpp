#include "model/architecture.hpp"

#include <charconv>

#include "support/text.hpp"

namespace accy::generator {

Architecture Architecture::parse(const std::string& name, const SourceLocation& place) {
  if (name == "cpu") return {Kind::Cpu};
  if (name == "emulator") return {Kind::Emulator};
  Architecture parsed{name.starts_with("sm_") ? Kind::Cubin : Kind::Ptx};
  const char* digits = name.c_str() + std::min(name.find_first_of("123456789"), name.size());
  parsed.suffix = std::from_chars(digits, name.c_str() + name.size(), parsed.capability).ptr;
  const int lowest = parsed.suffix.empty() ? 10 : parsed.suffix == "a" ? 90 : parsed.suffix == "f" ? 100 : 1000;
  if (parsed.capability >= lowest && parsed.capability < 1000 && parsed.name() == name) return parsed;
  fail_at(
      place, "unknown architecture '", name, "'",
      suggestion(name, {"cpu", "emulator", concat("sm_", parsed.capability), concat("compute_", parsed.capability)}),
      " (allowed: cpu, emulator, sm_XY and compute_XY, with the suffix a from 90 on, or f from 100 on)");
}

std::string Architecture::name() const {
  if (is_cuda()) return (kind == Kind::Cubin ? "sm_" : "compute_") + cuda_version();
  return kind == Kind::Cpu ? "cpu" : "emulator";
}

}  // namespace accy::generator
