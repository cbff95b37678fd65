// What only the interpreter can run.
#pragma once

#include <algorithm>

#include "vectorize/shapes.hpp"

namespace accy::generator::vectorize {

// Each says why the kernel cannot be translated, or else nothing: at all, and with those shapes.
std::string obstacle(const Kernel& kernel);
std::string obstacle(const Shapes& shapes);

bool any_instruction(const Function& function, const auto& holds) {
  return std::ranges::any_of(function.blocks,
                             [&](const Block& block) { return std::ranges::any_of(block.code, holds); });
}

}  // namespace accy::generator::vectorize
