// What each instruction of an entry's program means. The generator folds constants with it, and launches run it.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "bundle_generated.h"

namespace accy::program {

inline constexpr unsigned kFactCount = 4;  // that have fixed slots; released bundles depend on the number
inline constexpr unsigned kMaxSlots = 2048;
inline constexpr unsigned kMaxArguments = 64;  // also of a step's operands, and of a plan's scratch buffers
inline constexpr unsigned kMaxSteps = 128;
// Of the structs that the loader fills in for one step.
inline constexpr unsigned kMaxMembers = 1024;
inline constexpr unsigned kMaxMemberBytes = 4096;

// An i64, or the bits of an f64.
struct Slot {
  int64_t bits;
  bool valid;
};

inline double as_float(int64_t bits) { return std::bit_cast<double>(bits); }
inline int64_t float_bits(double value) { return std::bit_cast<int64_t>(value); }

// The square root, rounded down. It is rare, so it stays out of the loop that runs a program.
[[gnu::noinline]] inline int64_t isqrt(uint64_t value) {
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{1} << (std::bit_width(value >> 1) / 2); bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= value) root |= bit;
  }
  return static_cast<int64_t>(root);
}

[[gnu::always_inline]] inline Slot apply(schema::Op op, const Slot& first, const Slot& second, const Slot& third) {
  using schema::Op;
  constexpr Slot kInvalid{0, false};
  const int64_t a = first.bits, b = second.bits;
  const bool valid = (first.valid & second.valid) != 0;
  const auto divisible = [&] { return b != 0 && (b != -1 || a != INT64_MIN); };
  // Most divisors are tile sizes, and a 64-bit division takes up to 90 cycles.
  const auto is_shift = [&] { return a >= 0 && b > 0 && (b & (b - 1)) == 0; };
  const auto real = [&](double value) { return Slot{float_bits(value), valid}; };
  int64_t result = 0;
  switch (op) {
    case Op::Add: return __builtin_add_overflow(a, b, &result) ? kInvalid : Slot{result, valid};
    case Op::Subtract: return __builtin_sub_overflow(a, b, &result) ? kInvalid : Slot{result, valid};
    case Op::Multiply: return __builtin_mul_overflow(a, b, &result) ? kInvalid : Slot{result, valid};
    case Op::Divide:
      if (is_shift()) return {a >> std::countr_zero(static_cast<uint64_t>(b)), valid};
      return divisible() ? Slot{a / b, valid} : kInvalid;
    case Op::Remainder: return divisible() ? Slot{a % b, valid} : kInvalid;
    case Op::CeilDiv:
      if (is_shift()) return {((a - 1) >> std::countr_zero(static_cast<uint64_t>(b))) + 1, valid};
      return divisible() ? Slot{a / b + (a % b != 0 && (a < 0) == (b < 0)), valid} : kInvalid;
    case Op::Min: return {std::min(a, b), valid};
    case Op::Max: return {std::max(a, b), valid};
    case Op::NextPow2:
      if (a > int64_t{1} << 62) return kInvalid;
      return {static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(a, 1)))), valid};
    case Op::FloorPow2:
      return {static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(a, 1)))), valid};
    case Op::Isqrt: return a < 0 ? kInvalid : Slot{isqrt(a), valid};
    case Op::BitWidth: return {static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(a))), valid && a >= 0};
    case Op::ShiftLeft: return b < 0 || b > 62 || (a << b) >> b != a ? kInvalid : Slot{a << b, valid};
    case Op::ShiftRight: return b < 0 || b > 63 ? kInvalid : Slot{a >> b, valid};
    case Op::BitAnd: return {a & b, valid};
    case Op::BitOr: return {a | b, valid};
    case Op::BitXor: return {a ^ b, valid};
    case Op::Less: return {a < b, valid};
    case Op::LessEqual: return {a <= b, valid};
    case Op::Equal: return {a == b, valid};
    case Op::Not: return {a == 0, valid};
    case Op::And: return a == 0 ? Slot{a, first.valid} : Slot{b, valid};
    case Op::Or: return a != 0 ? Slot{a, first.valid} : Slot{b, valid};
    case Op::Select: return a != 0 ? Slot{b, valid} : Slot{third.bits, first.valid && third.valid};
    case Op::FloatAdd: return real(as_float(a) + as_float(b));
    case Op::FloatSubtract: return real(as_float(a) - as_float(b));
    case Op::FloatMultiply: return real(as_float(a) * as_float(b));
    case Op::FloatDivide: return real(as_float(a) / as_float(b));
    case Op::FloatMin: return real(std::min(as_float(a), as_float(b)));
    case Op::FloatMax: return real(std::max(as_float(a), as_float(b)));
    case Op::FloatLess: return {as_float(a) < as_float(b), valid};
    case Op::FloatLessEqual: return {as_float(a) <= as_float(b), valid};
    case Op::FloatEqual: return {as_float(a) == as_float(b), valid};
    case Op::Finite: return {std::isfinite(as_float(a)), valid};
    case Op::RoundToF32: return real(static_cast<float>(as_float(a)));
    case Op::ToFloat: return real(static_cast<double>(a));
    case Op::ToInteger:
      return std::abs(as_float(a)) < 0x1p63 ? Slot{static_cast<int64_t>(as_float(a)), valid} : kInvalid;
    case Op::InRange: return {a, valid && third.valid && b <= a && a <= third.bits};
  }
  return kInvalid;
}

}  // namespace accy::program
