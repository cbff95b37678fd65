#include "support/types.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

struct Spelling {
  std::string_view cuda, cuda_vector;
  uint32_t max_lanes;
};

// In the order of kElementNames.
constexpr std::array<Spelling, ACCY_F64> kSpellings{{
    {"bool", "", 0},
    {"signed char", "char", 4},
    {"short", "short", 4},
    {"int", "int", 4},
    {"long long", "longlong", 4},
    {"unsigned char", "uchar", 4},
    {"unsigned short", "ushort", 4},
    {"unsigned int", "uint", 4},
    {"unsigned long long", "ulonglong", 4},
    {"__half", "__half", 2},
    {"__nv_bfloat16", "__nv_bfloat16", 2},
    {"float", "float", 4},
    {"double", "double", 4},
}};

const Spelling& spelling(accy_type type) { return kSpellings.at(element_of(type) - ACCY_BOOL); }

}  // namespace

std::optional<accy_type> find_type(std::string_view name) {
  uint32_t lanes = 0;
  if (name.size() > 2 && name[name.size() - 2] == 'x' && name.back() >= '2' && name.back() <= '4') {
    lanes = name.back() - '0';
    name.remove_suffix(2);
  }
  const size_t index = std::ranges::find(kElementNames, name) - kElementNames.begin();
  if (index == kElementNames.size() || lanes > kSpellings.at(index).max_lanes) return std::nullopt;
  return ACCY_VECTOR(index + ACCY_BOOL, lanes);
}

std::string type_name(accy_type type) {
  if (is_struct(type)) return concat("struct of ", lanes_of(type), " bytes");
  const char* element = kElementNames.at(element_of(type) - ACCY_BOOL);
  return lanes_of(type) == 0 ? element : concat(element, 'x', lanes_of(type));
}

std::vector<std::string> type_names() { return {kElementNames.begin(), kElementNames.end()}; }

uint32_t type_alignment(accy_type type) {
  return std::min<uint32_t>(accy_type_size(lanes_of(type) == 3 ? element_of(type) : type), 16);
}

std::pair<int64_t, int64_t> integer_range(accy_type type) {
  const size_t unused_bits = 64 - 8 * accy_type_size(type);
  if (type <= ACCY_I64) return {INT64_MIN >> unused_bits, INT64_MAX >> unused_bits};
  return {0, static_cast<int64_t>(std::min<uint64_t>(UINT64_MAX >> unused_bits, INT64_MAX))};
}

std::string slot_text(accy_type type, int64_t bits) {
  if (type == ACCY_BOOL) return bits != 0 ? "true" : "false";
  return is_float(type) ? float_text(std::bit_cast<double>(bits)) : std::to_string(bits);
}

bool is_at_most(accy_type type, int64_t left, int64_t right) {
  return is_float(type) ? std::bit_cast<double>(left) <= std::bit_cast<double>(right) : left <= right;
}

std::string cuda_type_name(accy_type type) {
  return lanes_of(type) == 0 ? std::string(spelling(type).cuda) : concat(spelling(type).cuda_vector, lanes_of(type));
}

}  // namespace accy::generator
