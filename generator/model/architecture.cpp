#include "model/architecture.hpp"

#include <accy/format/architecture.hpp>
#include <charconv>

#include "support/text.hpp"

namespace accy::generator {
namespace {

bool share_a_gpu(GpuCode a, GpuCode b) {
  const uint32_t gpu = std::max(a.capability, b.capability);
  return a.runs_on(gpu) && b.runs_on(gpu);
}

// Adds code for `name` wherever a GPU that runs it would otherwise get code without its steps.
void add_code_for(const std::string& name, const Architectures& wanted, std::set<Architecture>& all) {
  for (const auto& [general, place] : wanted) {
    if (!share_a_gpu(GpuCode::named(name), GpuCode::named(general.name())) || is_code_for(general.name(), name))
      continue;
    Architecture added = Architecture::parse(name, place);
    // The driver would prefer the general cubin to PTX, and to an older cubin.
    if (general.kind == Architecture::Kind::Cubin) added.kind = general.kind;
    added.capability = std::max(added.capability, general.capability);
    if (general.kind == Architecture::Kind::Cubin && added.suffix.empty()) added.suffix = general.suffix;
    all.insert(added);
  }
}

}  // namespace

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

Architectures read_architectures(const NodePtr& list, Problems& problems) {
  if (list && items_of(list).empty())
    problems.add(concat(list->place, ": architectures is empty; leave it out for the default"));
  Architectures architectures;
  for (const NodePtr& item : items_of(list)) {
    problems.attempt([&] {
      architectures.emplace(Architecture::parse(text_of(*item, "an architecture"), item->place), item->place);
    });
  }
  return architectures;
}

std::vector<std::string> names_of(const Architectures& architectures) {
  return mapped(architectures, [](const auto& each) { return each.first.name(); });
}

bool Restriction::admits(const Architecture& code) const {
  return std::ranges::all_of(lists, [name = code.name()](const std::vector<std::string>& list) {
    return std::ranges::any_of(list, [&](const std::string& each) { return is_code_for(name, each); });
  });
}

std::vector<Architecture> architectures_for(const std::set<Restriction>& restrictions, const Architectures& wanted) {
  std::set<Architecture> all;
  for (const auto& [architecture, place] : wanted) all.insert(architecture);
  for (const Restriction& restriction : restrictions) {
    for (const std::vector<std::string>& list : restriction.lists) {
      for (const std::string& name : list) add_code_for(name, wanted, all);
    }
  }
  std::erase_if(all, [&](const Architecture& code) {
    return std::ranges::none_of(restrictions, [&](const Restriction& each) { return each.admits(code); });
  });
  // No GPU runs the plain cubin and not the special one. sm_90 has no later sibling.
  const auto is_replaced = [&](const Architecture& code) {
    const Architecture special{code.kind, code.capability, code.capability == 90 ? "a" : "f"};
    return code.kind == Architecture::Kind::Cubin && code.suffix.empty() && all.contains(special) &&
           !wanted.contains(special);
  };
  std::vector<Architecture> chosen;
  std::ranges::remove_copy_if(all, std::back_inserter(chosen), is_replaced);
  return chosen;
}

}  // namespace accy::generator
