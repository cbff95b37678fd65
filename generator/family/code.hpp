// What must be compiled for an entry.
#pragma once

#include "family/family.hpp"

namespace accy::generator {

// A value that a step passes, to be checked against the real parameter.
struct Passed {
  bool is_pointer = false;
  Type type;  // of a pointer: the element, or none if any will do
  std::string text;
};

// A kernel, variable or native function that a step uses.
struct Use {
  schema::StepT* step = nullptr;  // in the entry; compiling fills in its symbols
  std::vector<Passed> passed;
  const Family* family = nullptr;  // whose file has the step
  int line = 0;
};

// Entries with equal recipes can be compiled together.
struct Recipe {
  std::vector<const Family*> families;  // the entry's own, then those inlined; their sources are compiled as one
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::string> options;
};

struct Code {
  Recipe recipe;
  std::vector<Use> uses;
};

}  // namespace accy::generator
