#pragma once

#include <accy/format/types.hpp>
#include <string>

namespace accy::loader {

// For messages. It takes any number, since a caller may pass one that is no type.
std::string name_of(accy_type type);

}  // namespace accy::loader
