// Pairs as the caller has them, in two arrays, and packed in one, where each moves as a whole. Word and V are unsigned,
// or V is NoValue.
#pragma once

#include <accy/write.hpp>

#include "range.hpp"

namespace accy::sort {

template <typename KeyWord, typename V>
struct PackedPair {
  using Word = KeyWord;

  ACCY_INLINE static PackedPair of(Word key, V value) { return {key, value}; }
  ACCY_INLINE friend Word key_of(const PackedPair& pair) { return pair.key; }
  ACCY_INLINE friend V value_of(const PackedPair& pair) { return pair.value; }

  Word key;
  [[no_unique_address]] V value;
};

// As one integer, which the compiler cannot split into two stores.
template <>
struct PackedPair<u32, u32> {
  using Word = u32;

  ACCY_INLINE static PackedPair of(u32 key, u32 value) { return {u64{value} << 32 | key}; }
  ACCY_INLINE friend u32 key_of(const PackedPair& pair) { return static_cast<u32>(pair.bits); }
  ACCY_INLINE friend u32 value_of(const PackedPair& pair) { return static_cast<u32>(pair.bits >> 32); }

  u64 bits;
};

// A value is widened to its key's size. A pair of 16 bytes moves with one store, and so is faster than one of 12.
template <typename Word, typename V>
using Pair = PackedPair<Word, Conditional<same_type<V, u32>, Word, V>>;

template <typename P>
using RangeOf = Range<typename P::Word>;

// For vector loads.
template <typename Word, typename P>
inline constexpr size_t kWordsIn = sizeof(P) / sizeof(Word);

template <typename Word, typename P>
ACCY_INLINE const simd::Lane<Word>* words_of(const P* pairs) {
  return reinterpret_cast<const simd::Lane<Word>*>(pairs);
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

// A vector of the word at `Index` in each group of `Stride` words.
template <size_t Stride, size_t Index, typename Lane>
ACCY_INLINE simd::Vec<Lane> load_strided(const Lane* words) {
  constexpr simd::Tag<Lane> d;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (constexpr size_t kHalf = Stride / 2; kHalf > 0) {
    const auto low = load_strided<kHalf, Index % kHalf>(words);
    const auto high = load_strided<kHalf, Index % kHalf>(words + kHalf * simd::kLanes<Lane>);
    return Index < kHalf ? hn::ConcatEven(d, high, low) : hn::ConcatOdd(d, high, low);
  }
#endif
  return hn::LoadU(d, words + Index);
}

template <typename Word, typename V>
struct Output {
  using P = Pair<Word, V>;

  Output operator+(size_t offset) const { return {keys + offset, has_values<V> ? values + offset : nullptr, stream}; }

  void write(const P* pairs, size_t count) const {
    const size_t whole = count - smaller<size_t>(count, simd::kLanes<u32> - 1);
    write_vectors<0>(keys, pairs, whole);
    for (size_t at = whole; at < count; ++at) keys[at] = key_of(pairs[at]);
    if constexpr (has_values<V>) {
      write_vectors<1>(values, pairs, whole);
      for (size_t at = whole; at < count; ++at) values[at] = value_of(pairs[at]);
    }
  }

  // Writes what starts one half of each pair. It may read up to a vector's pairs more.
  template <size_t Half, typename T>
  void write_vectors(T* dst, const P* pairs, size_t count) const {
    constexpr size_t kStride = kWordsIn<T, P>;
    simd::write_range(simd::as_lanes(dst), count, stream,
                      [=](size_t at) { return load_strided<kStride, Half * kStride / 2>(words_of<T>(pairs + at)); });
  }

  Word* keys;
  V* values;
  bool stream;
};

}  // namespace accy::sort
