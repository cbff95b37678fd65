// Compares a struct's layout with another, or with what a compiler sees.
#pragma once

#include <string>
#include <vector>

#include "bundle_generated.h"

namespace accy::generator {

std::vector<schema::FieldT> fields_of(const schema::StructTypeT& type);

// "scale (f32 at byte 0) became count (i32 at byte 0)"; empty if they are the same.
std::string first_difference(const std::vector<schema::FieldT>& first, const std::vector<schema::FieldT>& second);

// Lines of C++ that compile only where the struct has this layout. They need <accy/layout.hpp>.
std::vector<std::string> layout_checks(const std::string& cpp_name, uint32_t size, uint32_t alignment,
                                       const std::vector<schema::FieldT>& fields);

}  // namespace accy::generator
