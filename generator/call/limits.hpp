// Which calls an entry admits.
#pragma once

#include <map>
#include <string>

#include "bundle_generated.h"

namespace accy::generator {

// Whether `wide` allows every value of the scalar that `narrow` does.
bool bounds_include(const schema::ArgumentT& wide, const schema::ArgumentT& narrow);
// "0 to 255"
std::string bounds_text(const schema::ArgumentT& scalar);

// Each requirement as written, keyed by its expression with the parameters put in.
std::map<std::string, std::string> conditions_of(const schema::EntryT& entry);

}  // namespace accy::generator
