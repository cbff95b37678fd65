#pragma once

#include "lower/code.hpp"

namespace accy::generator::lower {

// Gives each access the buffer or array that its address was computed from, where that is certain. An access that
// strays from one array into its neighbour can then be caught.
void find_origins(Function& function);

}  // namespace accy::generator::lower
