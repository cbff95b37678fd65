// The element types by name, as family files, messages and generated code spell them.
#pragma once

#include <accy/format/types.hpp>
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

// As CUDA aligns it. Not for structs.
uint32_t type_alignment(accy_type type);
// Of an integer type, as far as an i64 reaches.
std::pair<int64_t, int64_t> integer_range(accy_type type);

// These take scalars as the bits of their slots.
std::string slot_text(accy_type type, int64_t bits);
bool is_at_most(accy_type type, int64_t left, int64_t right);

// "float", "__half", "float4". Not for structs.
std::string cuda_type_name(accy_type type);

}  // namespace accy::generator
