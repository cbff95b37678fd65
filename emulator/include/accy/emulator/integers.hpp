// The meaning of the integer operations. Those that take `auto` also serve floats, and run on whole vectors.
// A predicate is a word of ones or of zeros.
#pragma once

#include <accy/emulator/numbers.hpp>

namespace accy::emulator::meaning {

ACCY_LANE_INLINE auto move(auto a) { return a; }
ACCY_LANE_INLINE auto add(auto a, auto b) { return a + b; }
ACCY_LANE_INLINE auto subtract(auto a, auto b) { return a - b; }
ACCY_LANE_INLINE auto multiply(auto a, auto b) { return a * b; }
ACCY_LANE_INLINE auto bit_and(auto a, auto b) { return a & b; }
ACCY_LANE_INLINE auto bit_or(auto a, auto b) { return a | b; }
ACCY_LANE_INLINE auto bit_xor(auto a, auto b) { return a ^ b; }
ACCY_LANE_INLINE auto smaller(auto a, auto b) { return b < a ? b : a; }
ACCY_LANE_INLINE auto larger(auto a, auto b) { return a < b ? b : a; }

template <typename V>
ACCY_LANE_INLINE auto predicate(auto holds) {
  using Bits = decltype(bits_of(V{}));
  return holds ? ~Bits{} : Bits{};
}

ACCY_LANE_INLINE auto less(auto a, auto b) { return predicate<decltype(a)>(a < b); }
ACCY_LANE_INLINE auto at_most(auto a, auto b) { return predicate<decltype(a)>(a <= b); }
ACCY_LANE_INLINE auto equal(auto a, auto b) { return predicate<decltype(a)>(a == b); }
ACCY_LANE_INLINE auto select(auto condition, auto a, auto b) { return condition < 0 ? a : b; }

// A count beyond the width shifts everything out, where a processor would wrap it.
template <typename V>
ACCY_LANE_INLINE V shift_left(V a, V count) {
  return count < kBitsIn<V> ? a << (count & (kBitsIn<V> - 1)) : V{};
}

template <typename V>
ACCY_LANE_INLINE V shift_right(V a, V count) {
  return count < kBitsIn<V> ? a >> (count & (kBitsIn<V> - 1)) : V{};
}

template <typename V>
ACCY_LANE_INLINE V shift_right_signed(V a, V count) {
  return bits_of(signed_bits_of(a) >> signed_bits_of(smaller(count, splat<V>(kBitsIn<V> - 1))));
}

template <typename T>
ACCY_LANE_INLINE T multiply_high(T a, T b) {
  if constexpr (sizeof(T) == 4) {
    return static_cast<T>(static_cast<u64>(s64{a}) * static_cast<u64>(s64{b}) >> 32);
  } else {
    return static_cast<T>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> 64);
  }
}

// Nothing traps. Dividing by zero gives all ones, and the least integer over -1 wraps.
template <typename T>
ACCY_LANE_INLINE T divide_integers(T a, T b) {
  const bool negates = T(-1) < 0 && b == T(-1);
  const T divisor = b == 0 || negates ? 1 : b;
  // Doubles are exact for 32 bits, and have a vector instruction.
  const T quotient = sizeof(T) == 4 ? static_cast<T>(static_cast<f64>(a) / static_cast<f64>(divisor)) : a / divisor;
  return b == 0 ? T(-1) : negates ? static_cast<T>(0 - bits_of(a)) : quotient;
}

ACCY_LANE_INLINE u32 count_ones(u32 a) { return __builtin_popcount(a); }
ACCY_LANE_INLINE u32 leading_zeros(u32 a) { return a == 0 ? 32 : __builtin_clz(a); }

ACCY_LANE_INLINE auto reverse_bits(auto a) {
  a = (a >> 1 & 0x55555555U) | (a & 0x55555555U) << 1;
  a = (a >> 2 & 0x33333333U) | (a & 0x33333333U) << 2;
  a = (a >> 4 & 0x0f0f0f0fU) | (a & 0x0f0f0f0fU) << 4;
  a = (a >> 8 & 0x00ff00ffU) | (a & 0x00ff00ffU) << 8;
  return a >> 16 | a << 16;
}

// Each digit of the selector picks one of the eight bytes. Its top bit asks for that byte's sign instead.
template <typename V>
ACCY_LANE_INLINE V permute_bytes(V low, V high, V selector) {
  V result{};
#pragma GCC unroll 4
  for (u32 place = 0; place < 4; ++place) {
    const V digit = selector >> 4 * place;
    const V byte = ((digit & 4) != 0 ? high : low) >> (digit & 3) * 8 & 0xff;
    result |= ((digit & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * place;
  }
  return result;
}

// The place of the n-th set bit, counted up from `base`, or down for a negative n.
ACCY_LANE_INLINE u32 nth_set_bit(u32 bits, u32 base, s32 n) {
  if (n == 0) return base < 32 && (bits >> base & 1) != 0 ? base : ~0U;
  const s32 step = n < 0 ? -1 : 1;
  for (u32 place = base; place < 32; place += step) {
    if ((bits >> place & 1) != 0) n -= step;
    if (n == 0) return place;
  }
  return ~0U;
}

}  // namespace accy::emulator::meaning
