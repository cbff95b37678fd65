// Pairs as the caller has them, in two arrays, and packed in one, where each moves as a whole. Word and V are unsigned,
// or V is NoValue.
#pragma once

#include <accy/write.hpp>

#include "range.hpp"

namespace accy::sort {

#pragma pack(push, 4)  // so that a pair of 12 bytes has no padding
template <typename KeyWord, typename V>
struct Pair {
  using Word = KeyWord;

  ACCY_INLINE static Pair of(Word key, V value) { return {key, value}; }
  ACCY_INLINE friend Word key_of(const Pair& pair) { return pair.key; }
  ACCY_INLINE friend V value_of(const Pair& pair) { return pair.value; }

  Word key;
  [[no_unique_address]] V value;
};
#pragma pack(pop)

// As one integer, which the compiler cannot split into two stores.
template <>
struct Pair<u32, u32> {
  using Word = u32;

  ACCY_INLINE static Pair of(u32 key, u32 value) { return {u64{value} << 32 | key}; }
  ACCY_INLINE friend u32 key_of(const Pair& pair) { return static_cast<u32>(pair.bits); }
  ACCY_INLINE friend u32 value_of(const Pair& pair) { return static_cast<u32>(pair.bits >> 32); }

  u64 bits;
};

template <typename P>
using RangeOf = Range<typename P::Word>;

// For vector loads.
template <typename Word, typename P>
ACCY_INLINE const simd::Lane<Word>* words_of(const P* pairs) {
  return static_cast<const simd::Lane<Word>*>(static_cast<const void*>(pairs));
}

template <typename Word, typename V>
struct Input {
  ACCY_INLINE V value(size_t i) const {
    if constexpr (has_values<V>) {
      return values != nullptr ? values[i] : static_cast<V>(i);
    } else {
      return {};
    }
  }
  ACCY_INLINE Pair<Word, V> operator[](size_t i) const { return Pair<Word, V>::of(keys[i], value(i)); }

  const Word* keys;
  const V* values;  // Null stands for 0, 1, 2…
};

// A vector of the fields of type T that lie `Offset` bytes into consecutive pairs. It reads no further pair.
template <typename T, size_t Offset, typename P>
ACCY_INLINE simd::Vec<T> load_fields(const P* pairs) {
  constexpr simd::Tag<T> d;
  if constexpr (sizeof(P) == sizeof(T)) {
    return hn::LoadU(d, words_of<T>(pairs));
#if HWY_TARGET != HWY_SCALAR
  } else if constexpr (sizeof(P) == 2 * sizeof(T)) {
    const auto low = hn::LoadU(d, words_of<T>(pairs));
    const auto high = hn::LoadU(d, words_of<T>(pairs) + simd::kLanes<T>);
    return Offset == 0 ? hn::ConcatEven(d, high, low) : hn::ConcatOdd(d, high, low);
#endif
  } else {
    return simd::vector_of<T>([=](size_t lane) {
      T field;
      __builtin_memcpy(&field, reinterpret_cast<const u8*>(pairs + lane) + Offset, sizeof field);
      return field;
    });
  }
}

template <typename Word, typename V>
struct Output {
  using P = Pair<Word, V>;

  Output operator+(size_t offset) const { return {keys + offset, has_values<V> ? values + offset : nullptr, stream}; }

  void write(const P* pairs, size_t count) const {
    const size_t whole = count - smaller<size_t>(count, simd::kLanes<u32> - 1);
    simd::write_range(simd::as_lanes(keys), whole, stream, [=](size_t at) { return load_fields<Word, 0>(pairs + at); });
    for (size_t at = whole; at < count; ++at) keys[at] = key_of(pairs[at]);
    if constexpr (has_values<V>) {
      simd::write_range(simd::as_lanes(values), whole, stream,
                        [=](size_t at) { return load_fields<V, sizeof(Word)>(pairs + at); });
      for (size_t at = whole; at < count; ++at) values[at] = value_of(pairs[at]);
    }
  }

  Word* keys;
  V* values;
  bool stream;
};

}  // namespace accy::sort
