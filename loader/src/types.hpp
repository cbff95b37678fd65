// What the loader knows of an accy_type.
#pragma once

#include <accy/accy.h>

#include <string>

namespace accy::loader {

constexpr accy_type element_type(accy_type type) { return type & 0xff; }
constexpr bool is_signed(accy_type type) { return type >= ACCY_I8 && type <= ACCY_I64; }
constexpr bool is_integral(accy_type type) { return type >= ACCY_BOOL && type <= ACCY_U64; }
constexpr bool is_real(accy_type type) { return type == ACCY_F32 || type == ACCY_F64; }
// Vectors and structs.
constexpr bool is_by_address(accy_type type) { return type > 0xff; }

std::string name_of(accy_type type);

// A slot's value as a scalar of `type`, in the low bytes. Floats are rounded to nearest even.
uint64_t convert(int64_t slot, accy_type type);

}  // namespace accy::loader
