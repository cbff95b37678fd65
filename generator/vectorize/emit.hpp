#pragma once

#include "vectorize/shapes.hpp"

namespace accy::generator::vectorize {

// C++ that defines `translation`, an emulator::Translation, and what it needs. It belongs in a namespace of its own.
std::string emit(const Shapes& shapes);

}  // namespace accy::generator::vectorize
