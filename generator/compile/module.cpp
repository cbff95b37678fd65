#include "compile/module.hpp"

#include "support/hash.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

// Enough to spread the cost of starting a compiler and reading headers; few enough to bound its memory, and the code
// that loading one entry reads.
constexpr size_t kKernelsPerModule = 64;

// Families of one file may give a struct or a constant other headers. Each must then be checked by itself.
bool agrees_with(const Module& module, const Code& code) {
  const auto has_same_header = [&](const auto& it) {
    return !module.structs.contains(it.first) || module.structs.at(it.first)->type.header == it.second.type.header;
  };
  const auto has_same_value = [&](const ConstantValue& it) {
    return !module.constants.contains(it.cpp) || module.constants.at(it.cpp)->value == it.value;
  };
  return std::ranges::all_of(code.structs, has_same_header) && std::ranges::all_of(code.constants, has_same_value);
}

}  // namespace

std::string key_of(const Recipe& recipe) {
  Hash hash;
  hash.add(recipe.options).add(recipe.defines.size());
  for (const auto& [name, value] : recipe.defines) hash.add(name).add(value);
  const Family& family = *recipe.family;
  hash.add(family.file.string()).add(family.needs_nvcc);
  for (const std::vector<fs::path>* paths : {&recipe.sources, &family.includes})
    hash.add(std::vector<std::string>(paths->begin(), paths->end()));
  for (const Restriction& restriction : recipe.restrictions) {
    hash.add(restriction.lists.size());
    for (const std::vector<std::string>& list : restriction.lists) hash.add(list);
  }
  return hash.text();
}

Module Module::only(const std::function<bool(const Use&)>& is_kept) const {
  Module part{.recipe = recipe, .constants = constants};
  const auto keep_struct = [&](const Type& type) {
    if (is_struct(type.id) && structs.contains(type.cpp_name)) part.structs.insert(*structs.find(type.cpp_name));
  };
  for (const auto& [name, all] : uses) {
    for (const Use* use : all) {
      if (!is_kept(*use)) continue;
      part.uses[name].push_back(use);
      for (const Passed& passed : use->passed) {
        keep_struct(passed.type);
        for (const MemberValue& member : passed.members) keep_struct(member.value.type);
      }
    }
  }
  return part;
}

std::vector<Module> group_into_modules(const std::vector<Member>& members) {
  std::vector<Module> modules;
  std::map<std::string, size_t> newest;  // by recipe
  for (const Member& member : members) {
    const Code* code = member.code;
    const auto [slot, is_first] = newest.try_emplace(key_of(code->recipe));
    const Module* open = is_first ? nullptr : &modules[slot->second];
    const auto is_new = [&](const Use& use) { return !open->uses.contains(use.name); };
    if (open == nullptr || !agrees_with(*open, *code) ||
        (open->uses.size() >= kKernelsPerModule && std::ranges::any_of(code->uses, is_new))) {
      slot->second = modules.size();
      modules.push_back({code->recipe});
    }
    Module& module = modules[slot->second];
    module.members.push_back(member);
    for (const auto& [name, passed] : code->structs) module.structs.emplace(name, &passed);
    for (const ConstantValue& constant : code->constants) module.constants.emplace(constant.cpp, &constant);
    for (const Use& use : code->uses) module.uses[use.name].push_back(&use);
  }
  return modules;
}

}  // namespace accy::generator
