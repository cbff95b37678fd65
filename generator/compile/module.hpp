// Groups entries into the sets that are compiled together.
#pragma once

#include "bundle/contents.hpp"
#include "family/code.hpp"

namespace accy::generator {

// A kernel's machine code can depend on its siblings, so modules are fixed before -j, the cache or --shard applies.
struct Module {
  Recipe recipe;
  std::vector<Entry*> entries;
  // By the name of the kernel, variable or function.
  std::map<std::string, std::vector<const Use*>> uses;

  const Family& family() const { return *recipe.families[0]; }
};

// Entries come in the order of their targets, which makes the grouping reproducible.
std::vector<Module> group_into_modules(const std::vector<std::pair<Entry*, const Code*>>& entries);

}  // namespace accy::generator
