// The element types by name, as family files, messages and generated code spell them.
#pragma once

#include <accy/accy.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace accy::generator {

// "f32" or "f32x4".
std::optional<accy_type> find_type(std::string_view name);
std::string type_name(accy_type type);
// Without the vectors.
std::vector<std::string> type_names();

constexpr accy_type element_of(accy_type type) { return type & 0xff; }
constexpr uint32_t lanes_of(accy_type type) { return type >> 8; }  // 0 unless a vector or a struct
constexpr bool is_integer(accy_type type) { return type >= ACCY_I8 && type <= ACCY_U64; }
constexpr bool is_float(accy_type type) { return type >= ACCY_F16 && type <= ACCY_F64; }
constexpr bool is_struct(accy_type type) { return element_of(type) == ACCY_OPAQUE; }

// As CUDA aligns it. Not for structs.
uint32_t type_alignment(accy_type type);
// Of an integer type, as far as an i64 reaches.
std::pair<int64_t, int64_t> integer_range(accy_type type);

// "float", "__half", "float4". Not for structs.
std::string cuda_type_name(accy_type type);

}  // namespace accy::generator
