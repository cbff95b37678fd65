#pragma once

#include <span>

#include "vectorize/shapes.hpp"

namespace accy::generator::vectorize {

// C++ that defines `translation`, an emulator::Translation, and what it needs. It belongs in a namespace of its own.
// `cycles_per_thread` is 0 if it is not known. `line_directives` is by place, or empty.
std::string emit(const Shapes& shapes, double cycles_per_thread, std::span<const std::string> line_directives);

}  // namespace accy::generator::vectorize
