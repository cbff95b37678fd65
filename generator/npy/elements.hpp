// Values of a type that is known only at run time, held as their bytes.
#pragma once

#include <accy/accy.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace accy::generator {

// A number, true or false, or a vector's lanes joined by commas. All of `text` must be used, and must fit the type.
std::string parse_scalar(accy_type type, std::string_view text, std::string_view name);

// A scalar as programs see it. Empty for a vector, a struct, and a u64 that is beyond an i64.
std::optional<int64_t> slot_bits(accy_type type, std::string_view bytes);
std::string scalar_bytes(accy_type type, int64_t slot_bits);

// The range, the sum and the first values. Empty for structs.
std::string summary_of(accy_type type, std::string_view bytes);

// Where two results first differ; empty if nowhere. Floats may differ by `tolerance` times the sum of their magnitude
// and the mean one, since the order of a sum is open. A negative tolerance asks for the type's default.
std::string first_difference(accy_type type, std::string_view left, std::string_view right, double tolerance);

}  // namespace accy::generator
