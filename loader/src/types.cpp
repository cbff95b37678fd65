#include "types.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/error.hpp"

namespace accy::loader {
namespace {

// Rounds once, from the f64: going through f32 would round twice.
uint64_t to_16_bits(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const uint64_t infinity = uint64_t(2 * bias + 1) << fraction_bits;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | infinity | 1U << (fraction_bits - 1);
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias) return sign | infinity;
  // The leading one, and any carry from rounding, add to the exponent field.
  const auto significand = static_cast<uint64_t>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  return sign | ((uint64_t(exponent + bias - 1) << fraction_bits) + significand);
}

}  // namespace

std::string name_of(accy_type type) {
  static constexpr const char* kNames[] = {"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                           "u32",  "u64", "f16", "bf16", "f32", "f64"};
  if (accy_type_size(type) == 0) return format("the unknown type %u", type);
  if (element_type(type) == ACCY_OPAQUE) return format("a %u-byte struct", type >> 8);
  return format(is_by_address(type) ? "%sx%u" : "%s", kNames[element_type(type) - ACCY_BOOL], type >> 8);
}

uint64_t convert(int64_t slot, accy_type type) {
  const auto real = std::bit_cast<double>(slot);
  switch (type) {
    case ACCY_BOOL: return slot != 0;
    case ACCY_F16: return to_16_bits(real, 10);
    case ACCY_BF16: return to_16_bits(real, 7);
    case ACCY_F32: return std::bit_cast<uint32_t>(static_cast<float>(real));
    default: return slot;
  }
}

}  // namespace accy::loader

using namespace accy::loader;

size_t accy_type_size(accy_type type) {
  static constexpr uint8_t kSizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  const uint32_t element = element_type(type), lanes = type >> 8;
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
