// Compares a structured NumPy dtype with the struct that it is given for.
#pragma once

#include "bundle_generated.h"
#include "npy/npy_header.hpp"

namespace accy::generator {

// The first of the struct's fields that the dtype does not hold in its place; empty if there is none. The names may
// differ, but a name that both have must be in the same place. Signedness is not compared, and raw bytes fit anything.
std::string field_mismatch(const schema::StructTypeT& type, const std::vector<NpyField>& dtype);

}  // namespace accy::generator
