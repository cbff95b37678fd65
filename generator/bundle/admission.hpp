// Which calls an entry admits.
#pragma once

#include <map>
#include <string>

#include "bundle/partial_program.hpp"

namespace accy::generator {

// Whether `wide` allows every value of the scalar that `narrow` does.
bool bounds_include(const schema::ArgumentT& wide, const schema::ArgumentT& narrow);
// "0 to 255"
std::string bounds_text(const schema::ArgumentT& scalar);

// "n = 300 is out of range (0 to 255)"
std::string out_of_bounds(const schema::ArgumentT& scalar, const std::string& value);

// The first bound or requirement that the known scalars break; empty if there is none.
std::string why_refused(const schema::EntryT& entry, const KnownScalars& known, const accy_device_info& device);

// Each requirement as written, keyed by its expression with the parameters put in.
std::map<std::string, std::string> conditions_of(const schema::EntryT& entry);

}  // namespace accy::generator
