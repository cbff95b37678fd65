// Sorts pairs that fit in one core's cache. Radix passes order them by as many leading bits as it takes to tell
// nearly all apart; the few that tie on those are then mended.
#pragma once

#include "../scan/lanes.hpp"
#include "windows.hpp"

namespace accy::sort {

inline constexpr u32 kMaxPassWidth = 11;
inline constexpr size_t kInsertionReach = 24;

template <typename P>
P* cached_sort(P* pairs, P* spare, size_t count, RangeOf<P> range);

// Moves pairs[at] down to its place among the sorted ones before it. Gives up after kInsertionReach steps.
template <typename P>
ACCY_INLINE bool insert(P* pairs, size_t at, RangeOf<P> range) {
  const P pair = pairs[at];
  const auto rank = range.rank(key_of(pair));
  const size_t floor = at - smaller(at, kInsertionReach);
  for (; at > floor && range.rank(key_of(pairs[at - 1])) > rank; --at) pairs[at] = pairs[at - 1];
  pairs[at] = pair;
  return at > floor || at == 0;
}

// The first position from `at` on whose key is less than the one before it, or `count`.
template <typename P>
ACCY_INLINE size_t find_descent(const P* pairs, size_t at, size_t count, RangeOf<P> range) {
  using Word = typename P::Word;
  constexpr size_t kWords = kWordsIn<Word, P>;
  if constexpr (constexpr size_t kStep = simd::kLanes<Word> / kWords; kStep > 1) {
    constexpr simd::Tag<Word> d;
    const auto lowest = hn::Set(d, range.lowest);
    const auto is_key = hn::Eq(hn::And(hn::Iota(d, 0), hn::Set(d, kWords - 1)), hn::Zero(d));
    const auto key_mask = hn::IfThenElseZero(is_key, hn::Set(d, low_mask<Word>(range.bits)));
    const auto ranks = [&](size_t from) {
      return hn::And(hn::Sub(hn::LoadU(d, words_of<Word>(pairs + from)), lowest), key_mask);
    };
    for (; at + kStep <= count; at += kStep) {
      const intptr_t lane = hn::FindFirstTrue(d, hn::Lt(ranks(at), ranks(at - 1)));
      if (lane >= 0) return at + lane / kWords;
    }
  }
  while (at < count && range.rank(key_of(pairs[at - 1])) <= range.rank(key_of(pairs[at]))) ++at;
  return at;
}

// Finishes pairs that are sorted but for their lowest `ignored_bits`.
template <typename P>
void mend_ties(P* pairs, P* spare, size_t count, RangeOf<P> range, u32 ignored_bits) {
  const auto leading = [=](size_t at) { return range.rank(key_of(pairs[at])) >> ignored_bits; };
  for (size_t at = 1; (at = find_descent(pairs, at, count, range)) < count; ++at) {
    if (insert(pairs, at, range)) continue;
    const auto tie = leading(at);
    size_t begin = at;
    while (begin > 0 && leading(begin - 1) == tie) --begin;
    while (at + 1 < count && leading(at + 1) == tie) ++at;
    const size_t size = at + 1 - begin;
    if (cached_sort(pairs + begin, spare, size, range) == spare)
      __builtin_memcpy(pairs + begin, spare, size * sizeof(P));
  }
}

// Finds where each digit's keys start in sorted order, and returns how likely two keys are to share their digit.
// `starts` has room for a vector at least.
template <typename Item, typename Word>
float find_starts(u32* starts, const Item* items, size_t count, Digit<Word> digit) {
  const u32 buckets = larger(digit.buckets(), simd::kLanes<u32>);
  __builtin_memset(starts, 0, buckets * sizeof(u32));
  count_digits(starts, items, count, digit);

  constexpr simd::Tag<u32> d;
  constexpr simd::Tag<float> df;
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(df);
  for (u32 bucket = 0; bucket < buckets; bucket += simd::kLanes<u32>) {
    const auto counts = hn::LoadU(d, starts + bucket);
    const auto ends = scan::scan_lanes(d, counts);
    hn::StoreU(hn::Add(sum, hn::Sub(ends, counts)), d, starts + bucket);
    sum = hn::Add(sum, scan::last_lane(d, ends));
    const auto real_counts = hn::ConvertTo(df, hn::BitCast(simd::Tag<i32>{}, counts));
    squares = hn::MulAdd(real_counts, real_counts, squares);
  }
  return simd::sum_of_lanes(df, squares) / static_cast<float>(count * count);
}

// A counting sort by one digit.
template <typename P>
class Pass {
 public:
  Pass(const P* pairs, size_t count, Digit<typename P::Word> digit)
      : count_(count), digit_(digit), tie_chance_(find_starts(next_, pairs, count, digit)) {}

  float tie_chance() const { return tie_chance_; }

  // Afterwards `pairs` points to the result.
  void run(P*& pairs, P*& spare) {
    const auto digit = digit_;
    const P* from = pairs;
    P* to = spare;
#pragma GCC unroll 4
    for (size_t i = 0, count = count_; i < count; ++i) {
      const P pair = from[i];
      to[next_[digit(key_of(pair))]++] = pair;
    }
    spare = pairs;
    pairs = to;
  }

 private:
  alignas(simd::kCacheLine) u32 next_[1 << kMaxPassWidth];
  size_t count_;
  Digit<typename P::Word> digit_;
  float tie_chance_;
};

// Sorts by the leading bits, and by more where those would leave many ties. Returns how many low bits it ignored. Not
// inlined, so that the counters are off the stack when the caller recurses.
template <typename P>
[[gnu::noinline]] u32 run_passes(P*& pairs, P*& spare, size_t count, RangeOf<P> range) {
  const u32 max_width = smaller(bit_width(count) + 1, kMaxPassWidth);
  if (range.bits <= max_width) {
    Pass(pairs, count, Digit(range, 0, range.bits)).run(pairs, spare);
    return 0;
  }
  const u32 high_shift = range.bits - smaller(bit_width(count), kMaxPassWidth);
  Pass high(pairs, count, Digit(range, high_shift, max_width));
  // How many share a typical pair's digit, itself among them.
  const float crowd = high.tie_chance() * static_cast<float>(count);
  if constexpr (kWindow<P> != 0) {
    if (2 * crowd <= kWindow<P>) {
      high.run(pairs, spare);
      sort_windows(pairs, count, range);
      return high_shift;
    }
  }
  constexpr u32 kExtraBits = 6;
  const u32 middle_width = smaller(high_shift, smaller(bit_width(static_cast<u32>(crowd)) + kExtraBits, max_width));
  const u32 low_bits = high_shift - middle_width;
  Pass middle(pairs, count, Digit(range, low_bits, middle_width));
  u32 ignored_bits = low_bits;
  for (float ties = middle.tie_chance() * crowd; ties > 0.125f;) {
    ignored_bits -= smaller(ignored_bits, max_width);
    if (ignored_bits == 0) break;
    ties *= Pass(pairs, count, Digit(range, ignored_bits, max_width)).tie_chance();
  }
  if (const u32 more_bits = low_bits - ignored_bits; more_bits > 0) {
    const u32 width = ceil_div(more_bits, ceil_div(more_bits, max_width));
    for (u32 shift = ignored_bits; shift < low_bits; shift += width)
      Pass(pairs, count, Digit(range, shift, width)).run(pairs, spare);
  }
  middle.run(pairs, spare);
  high.run(pairs, spare);
  return ignored_bits;
}

// `spare` holds `count` pairs too. Returns whichever of the two has the result.
template <typename P>
P* cached_sort(P* pairs, P* spare, size_t count, RangeOf<P> range) {
  if (count <= kInsertionReach) {
    for (size_t at = 1; at < count; ++at) insert(pairs, at, range);
    return pairs;
  }
  range = range.narrowed(span_of(pairs, count, range));
  if (range.bits == 0) return pairs;
  const u32 ignored_bits = run_passes(pairs, spare, count, range);
  if (ignored_bits > 0) mend_ties(pairs, spare, count, range, ignored_bits);
  return pairs;
}

}  // namespace accy::sort
