#pragma once

#include "vectorize/shapes.hpp"

namespace accy::generator::vectorize {

// A rough guess, which takes each loop to go round 8 times. `vector_lanes` is how many 32-bit numbers a vector holds.
double cycles_per_thread(const Shapes& shapes, uint32_t vector_lanes);

}  // namespace accy::generator::vectorize
