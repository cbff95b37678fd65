// Translates a lowered kernel to C++ in which a gang of threads runs as the processor's vectors.
#pragma once

#include <set>

#include "vectorize/ssa.hpp"

namespace accy::generator::vectorize {

// One text from emit() for each way in which the kernel is launched, in the order in which to try them. A launch that
// none suits is interpreted. `vector_lanes` is how many 32-bit numbers a vector holds.
std::vector<std::string> translate(const Kernel& kernel, const std::set<BlockSize>& block_sizes, uint32_t vector_lanes);

// Why the kernel is always interpreted, or else nothing.
std::string obstacle(const Kernel& kernel);

}  // namespace accy::generator::vectorize
