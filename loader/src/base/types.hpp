#pragma once

#include <accy/format/types.hpp>
#include <string>

namespace accy::loader {

// For messages. It takes any number, since a caller may pass one that is no type.
std::string name_of(accy_type type);

// Whether the value fits in the bytes of an integer or a bool.
bool holds(accy_type type, int64_t value);

// Whether a value of type `given` may stand for `declared`. A struct stands for a vector of its size, because that is
// all that the host knows of CUDA's float4.
bool type_fits(accy_type given, accy_type declared);

// Whether an array's elements may be a buffer's, or the parts of them along its last axis.
bool array_fits(accy_type given, accy_type declared);

}  // namespace accy::loader
