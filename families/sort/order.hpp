// The order of keys, for the GPU and the CPU.
#pragma once

#include <accy/portable.hpp>

namespace accy::sort {

// The type of the values where keys have none.
struct NoValue {};

// Values only move, so their size is all that matters.
template <u32 Bytes>
using Value = Conditional<Bytes == 0, NoValue, Conditional<Bytes == sizeof(u64), u64, u32>>;

template <typename V>
inline constexpr bool has_values = !same_type<V, NoValue>;

template <typename K>
inline constexpr u32 kKeyBits = 8 * sizeof(K);

// For 0 bits up to all of a Word's.
template <typename Word>
ACCY_INLINE constexpr Word low_mask(u32 bits) {
  return bits < kKeyBits<Word> ? (Word{1} << bits) - 1 : ~Word{0};
}

// An integer's code is its bits. Floats have codes that ascend as they do: from 0 for -infinity, through one code for
// both zeros, to all ones for every NaN.
template <typename K>
ACCY_INLINE BitsOf<K> code_of(K key) {
  const auto bits = bits_as<BitsOf<K>>(key);
  if constexpr (is_float<K>) {
    const BitsOf<K> code = bits & kSignBit<K> ? kInfinityBits<K> + kSignBit<K> - bits : kInfinityBits<K> + bits;
    return is_nan(key) ? ~BitsOf<K>{0} : code;
  } else {
    return bits;
  }
}

// The reverse. It gives +0 for either zero, and one NaN for all.
template <typename K>
ACCY_INLINE K key_with_code(BitsOf<K> code) {
  if constexpr (is_float<K>) {
    constexpr BitsOf<K> kZero = kInfinityBits<K>;
    return bits_as<K>(code < kZero ? kZero + kSignBit<K> - code : smaller(code - kZero, ~kSignBit<K>));
  } else {
    return bits_as<K>(code);
  }
}

// Keys sort as the unsigned numbers that rank() gives.
template <typename K>
struct Order {
  using Word = BitsOf<K>;

  // `is_signed` is for integers alone.
  ACCY_INLINE Order(u32 key_bits, bool is_signed, bool descending)
      : flip((is_signed ? kSignBit<K> : 0) ^ (descending ? ~Word{0} : 0)), mask(low_mask<Word>(key_bits)) {}

  ACCY_INLINE Word rank(K key) const { return (code_of(key) ^ flip) & mask; }
  // Its rank has all bits set.
  ACCY_INLINE K last_key() const { return key_with_code<K>(~flip); }

  Word flip;
  Word mask;
};

}  // namespace accy::sort
