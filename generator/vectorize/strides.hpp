// Finds the loops in which a block's threads walk through an array side by side, as in a grid-stride loop.
#pragma once

#include "vectorize/shapes.hpp"

namespace accy::generator::vectorize {

// A gang that ran such a loop to its end would hop through memory in pieces too small for the processor to fetch ahead.
// So the gangs take turns at its latch, a few rounds each.
std::set<BlockIndex> latches_of_striding_loops(const Shapes& shapes);

}  // namespace accy::generator::vectorize
