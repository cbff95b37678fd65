// Translates a lowered kernel to C++ in which a gang of threads runs as the processor's vectors.
#pragma once

#include <set>
#include <span>

#include "vectorize/ssa.hpp"

namespace accy::generator::vectorize {

struct Translations {
  std::vector<std::string> texts;  // from emit(), in the order in which a launch tries them
  std::string obstacle;            // why some launches are interpreted, if any are
};

// For each size of block that the kernel is launched with. `vector_lanes` is how many 32-bit numbers a vector holds.
// For a debugger, `line_directives` has one for each place.
Translations translate(const Kernel& kernel, const std::set<BlockSize>& block_sizes, uint32_t vector_lanes,
                       std::span<const std::string> line_directives = {});

}  // namespace accy::generator::vectorize
