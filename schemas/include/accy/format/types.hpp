// What the generator and the loader both know of an accy_type.
#pragma once

#include <accy/accy.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace accy {

// From ACCY_BOOL to ACCY_F64.
inline constexpr std::array kElementNames{"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                          "u32",  "u64", "f16", "bf16", "f32", "f64"};

constexpr accy_type element_of(accy_type type) { return type & 0xff; }
// A vector's lanes or a struct's bytes; else 0.
constexpr uint32_t lanes_of(accy_type type) { return type >> 8; }

constexpr bool is_signed(accy_type type) { return type >= ACCY_I8 && type <= ACCY_I64; }
constexpr bool is_integer(accy_type type) { return type >= ACCY_I8 && type <= ACCY_U64; }
constexpr bool is_integral(accy_type type) { return type == ACCY_BOOL || is_integer(type); }
constexpr bool is_float(accy_type type) { return type >= ACCY_F16 && type <= ACCY_F64; }
// The floats that expressions compute with.
constexpr bool is_real(accy_type type) { return type == ACCY_F32 || type == ACCY_F64; }
constexpr bool is_struct(accy_type type) { return element_of(type) == ACCY_OPAQUE; }
// Vectors and structs.
constexpr bool is_by_address(accy_type type) { return type > 0xff; }

// Rounds once, from the f64: going through f32 would round twice.
inline uint64_t to_16_bits(double value, int fraction_bits) {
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

// A slot's value as a scalar of `type`, in the low bytes. Floats are rounded to nearest even.
inline uint64_t scalar_bits(int64_t slot, accy_type type) {
  const auto real = std::bit_cast<double>(slot);
  switch (type) {
    case ACCY_BOOL: return slot != 0;
    case ACCY_F16: return to_16_bits(real, 10);
    case ACCY_BF16: return to_16_bits(real, 7);
    case ACCY_F32: return std::bit_cast<uint32_t>(static_cast<float>(real));
    default: return slot;
  }
}

}  // namespace accy
