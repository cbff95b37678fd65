// Groups entries' code into the sets that are compiled together.
#pragma once

#include "derive/code.hpp"

namespace accy::generator {

// The part of an entry's code that becomes one of its image sets.
struct Member {
  const EntryCode* entry;
  const Code* code;
  size_t image_set = 0;
};

// A kernel's machine code can depend on its siblings, so modules are fixed before -j, the cache or --shard applies.
struct Module {
  Recipe recipe;
  std::vector<Member> members;
  // By the name of the kernel, variable or function.
  std::map<std::string, std::vector<const Use*>> uses;
  // That the uses pass, by their names in C++.
  std::map<std::string, const PassedStruct*> structs;
  // By their C++ text.
  std::map<std::string, const ConstantValue*> constants;

  // The first, if several of one file share the module.
  const Family& family() const { return *recipe.family; }
  // With only these uses, and the structs that they pass.
  Module only(const std::function<bool(const Use&)>& is_kept) const;
};

// Equal for recipes that can share a module.
std::string key_of(const Recipe& recipe);

// Members come in the order of their targets, which makes the grouping reproducible.
std::vector<Module> group_into_modules(const std::vector<Member>& members);

}  // namespace accy::generator
