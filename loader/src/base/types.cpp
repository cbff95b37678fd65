#include "base/types.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace accy::loader {

std::string name_of(accy_type type) {
  if (accy_type_size(type) == 0) return format("the unknown type %u", type);
  if (is_struct(type)) return format("a %u-byte struct", lanes_of(type));
  return format(is_by_address(type) ? "%sx%u" : "%s", kElementNames[element_of(type) - ACCY_BOOL], lanes_of(type));
}

bool holds(accy_type type, int64_t value) {
  const size_t bits = 8 * accy_type_size(type) - is_signed(type);
  const int64_t beyond = bits < 63 ? value >> bits : 0;
  return beyond == 0 || (beyond == -1 && is_signed(type));
}

bool type_fits(accy_type given, accy_type declared) {
  return given == declared || (is_by_address(declared) && given == ACCY_STRUCT(accy_type_size(declared)));
}

bool array_fits(accy_type given, accy_type declared) {
  if (type_fits(given, declared)) return true;
  if (is_struct(declared)) return given == ACCY_U8;
  return given == element_of(declared) || (element_of(declared) == ACCY_BF16 && given == ACCY_STRUCT(2));
}

}  // namespace accy::loader

using namespace accy;

size_t accy_type_size(accy_type type) {
  static constexpr uint8_t kSizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  const uint32_t element = element_of(type), lanes = lanes_of(type);
  if (element == ACCY_OPAQUE) return lanes;
  if (element > ACCY_OPAQUE || lanes > 16) return 0;
  return kSizes[element] * std::max(lanes, 1U);
}

accy_arg accy_scalar(accy_type type, const void* value) {
  accy_arg arg{ACCY_ARG_SCALAR, type, 0, 0};
  if (is_by_address(type)) {
    arg.value = reinterpret_cast<uintptr_t>(value);
  } else if (value == nullptr) {
    arg.type = 0;  // which every launch refuses
  } else {
    std::memcpy(&arg.value, value, accy_type_size(type));
  }
  return arg;
}
