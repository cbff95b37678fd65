// An entry's arguments and requirements as text.
#pragma once

#include <map>
#include <string>

#include "bundle/partial_program.hpp"

namespace accy::generator {

// "f32[n, 4]" for a buffer, "u32" for a scalar.
std::string type_text(const schema::EntryT& entry, const schema::ArgumentT& argument);
// "0 to 255"
std::string bounds_text(const schema::ArgumentT& scalar);

// Each requirement as written, keyed by its expression with the parameters put in.
std::map<std::string, std::string> conditions_of(const schema::EntryT& entry);

}  // namespace accy::generator
