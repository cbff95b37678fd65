#include "compile/module.hpp"

#include "support/hash.hpp"

namespace accy::generator {
namespace {

// Enough to spread the cost of starting a compiler and reading headers; few enough to bound its memory, and the code
// that loading one entry reads.
constexpr size_t kKernelsPerModule = 64;

std::string key_of(const Recipe& recipe) {
  Hash hash;
  hash.add(recipe.options).add(recipe.defines.size());
  for (const auto& [name, value] : recipe.defines) hash.add(name).add(value);
  return hash.add(recipe.family->name).text();
}

}  // namespace

std::vector<Module> group_into_modules(const std::vector<Member>& members) {
  std::vector<Module> modules;
  std::map<std::string, size_t> newest;  // by recipe
  for (const Member& member : members) {
    const Code* code = member.code;
    const auto [slot, is_first] = newest.try_emplace(key_of(code->recipe));
    const Module* open = is_first ? nullptr : &modules[slot->second];
    const auto is_new = [&](const Use& use) { return !open->uses.contains(use.name); };
    if (open == nullptr || (open->uses.size() >= kKernelsPerModule && std::ranges::any_of(code->uses, is_new))) {
      slot->second = modules.size();
      modules.push_back({code->recipe});
    }
    Module& module = modules[slot->second];
    module.members.push_back(member);
    for (const auto& [name, layout] : code->structs) module.structs.emplace(name, &layout);
    for (const ConstantValue& constant : code->constants) module.constants.emplace(constant.cpp, &constant);
    for (const Use& use : code->uses) module.uses[use.name].push_back(&use);
  }
  return modules;
}

}  // namespace accy::generator
