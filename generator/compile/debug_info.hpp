// Reads a struct's layout from DWARF, which is the one place where every compiler lists members by name.
#pragma once

#include "derive/code.hpp"

namespace accy::generator {

// `image` is the cubin or shared object of a layout_unit().
Layout read_layout(std::string image);
// Of a constants_unit(), in their order.
std::vector<int64_t> read_constants(std::string image);
// Of each function whose name starts so: for each parameter, itself and then its members.
std::map<std::string, std::vector<std::vector<LayoutMember>>> read_parameters(std::string image,
                                                                              std::string_view prefix);

}  // namespace accy::generator
