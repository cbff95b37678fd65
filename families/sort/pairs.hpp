// Pairs as the caller has them, in two arrays, and packed in one, where each moves with a single store.
#pragma once

#include <accy/write.hpp>

#include "order.hpp"

namespace accy::sort {

using Pair = u64;

ACCY_INLINE u32 key_of(Pair pair) { return static_cast<u32>(pair); }

ACCY_INLINE u32 bit_width(u64 value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }

struct Input {
  ACCY_INLINE u32 value(size_t i) const { return values != nullptr ? values[i] : static_cast<u32>(i); }
  ACCY_INLINE Pair operator[](size_t i) const { return Pair{value(i)} << 32 | keys[i]; }

  const u32* keys;
  const u32* values;  // Null stands for 0, 1, 2…
};

struct Output {
  Output operator+(size_t offset) const { return {keys + offset, values + offset, stream}; }

  void write(const Pair* pairs, size_t count) const {
    write_half<0>(keys, pairs, count);
    write_half<1>(values, pairs, count);
  }

  template <u32 Half>
  void write_half(u32* dst, const Pair* pairs, size_t count) const {
    constexpr simd::Tag<u32> d;
    constexpr size_t kLanes = simd::kLanes<u32>;
    const size_t whole = count - smaller(count, kLanes - 1);
    simd::write_range(dst, whole, stream, [=](size_t at) {
#if HWY_TARGET == HWY_SCALAR
      return hn::Set(d, static_cast<u32>(pairs[at] >> 32 * Half));
#else
      const u32* words = reinterpret_cast<const u32*>(pairs + at);
      const auto low = hn::LoadU(d, words);
      const auto high = hn::LoadU(d, words + kLanes);
      return Half == 0 ? hn::ConcatEven(d, high, low) : hn::ConcatOdd(d, high, low);
#endif
    });
    for (size_t at = whole; at < count; ++at) dst[at] = static_cast<u32>(pairs[at] >> 32 * Half);
  }

  u32* keys;
  u32* values;
  bool stream;
};

// Key is u32 or Pair.
template <typename Key>
ACCY_INLINE void count_digits(u32* counts, const Key* keys, size_t count, Digit digit) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) ++counts[digit(static_cast<u32>(keys[i]))];
}

// The least and greatest rank among some keys.
struct Span {
  template <typename Key>
  static Span of(const Key* keys, size_t count, Order order) {
    u32 least = ~0u;
    u32 greatest = 0;
    for (size_t i = 0; i < count; ++i) {
      const u32 rank = order.rank(static_cast<u32>(keys[i]));
      least = smaller(least, rank);
      greatest = larger(greatest, rank);
    }
    return {least, greatest};
  }

  // Orders these keys as `order` does, with the fewest bits.
  Order narrow(Order order) const { return {order.lowest + least, bit_width(greatest - least)}; }

  u32 least;
  u32 greatest;
};

}  // namespace accy::sort
