// What each reduction computes, for the GPU and the CPU. Elements become terms, Combine joins terms into partial
// results, and result() turns the last of those into an element.
#pragma once

#include <accy/portable.hpp>

namespace accy::reduce {

enum class Op { sum, min, max, dot };

// The type that sums of T are kept in. Integers are unsigned, so that they wrap.
template <typename T>
using SumOf = Conditional<is_float<T>, double, BitsOf<T>>;

template <typename T, bool Products>
struct Total {
  using Partial = SumOf<T>;
  using Combine = Sum;
  static constexpr Partial kIdentity = 0;

  ACCY_INLINE static Partial term(T value, T other) {
    return Products ? static_cast<Partial>(value) * static_cast<Partial>(other) : static_cast<Partial>(value);
  }
  ACCY_INLINE static T result(Partial partial) { return static_cast<T>(partial); }
};

// Floats are compared as integers, in an order that has no ties, so the result cannot depend on which meet first. -0 is
// below +0, and NaNs of either sign wrap round to the end that wins.
template <typename T, bool Greatest>
struct Extreme {
  using Bits = BitsOf<T>;
  using Partial = Conditional<sizeof(T) == sizeof(i64), i64, i32>;
  using Combine = Conditional<Greatest, Max, Min>;
  static constexpr Partial kIdentity = static_cast<Partial>(Greatest ? kSignBit<T> : ~kSignBit<T>);

  ACCY_INLINE static Partial term(T value, T /*other*/) {
    const Bits bits = bits_as<Bits>(value);
    return static_cast<Partial>(is_float<T> ? mirror_negative(bits) + kWrap : bits);
  }
  ACCY_INLINE static T result(Partial partial) {
    const auto bits = static_cast<Bits>(partial);
    return bits_as<T>(is_float<T> ? mirror_negative(bits - kWrap) : bits);
  }

 private:
  static constexpr Bits kNansPerSign = ~kSignBit<T> - kInfinityBits<T>;
  static constexpr Bits kWrap = Greatest ? 0 - kNansPerSign : kNansPerSign;

  ACCY_INLINE static Bits mirror_negative(Bits bits) {
    return bits ^ (static_cast<Bits>(static_cast<Partial>(bits) >> (8 * sizeof(T) - 1)) & ~kSignBit<T>);
  }
};

template <Op O, typename T>
using Reduction = Conditional<O == Op::min || O == Op::max, Extreme<T, O == Op::max>, Total<T, O == Op::dot>>;

template <Op O, typename T>
using PartialOf = typename Reduction<O, T>::Partial;

}  // namespace accy::reduce
