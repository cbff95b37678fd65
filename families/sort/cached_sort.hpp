// Sorts pairs that fit in one core's cache. Two radix passes order them by as many leading bits as it takes to tell
// nearly all apart; the few that tie on those are then mended.
#pragma once

#include "../scan/lanes.hpp"
#include "pairs.hpp"

namespace accy::sort {

inline constexpr u32 kMaxPassWidth = 11;
inline constexpr size_t kInsertionReach = 24;

inline Pair* cached_sort(Pair* pairs, Pair* spare, size_t count, Order order);

// Moves pairs[at] down to its place among the sorted ones before it. Gives up after kInsertionReach steps.
ACCY_INLINE bool insert(Pair* pairs, size_t at, Order order) {
  const Pair pair = pairs[at];
  const u32 rank = order.rank(key_of(pair));
  const size_t floor = at - smaller(at, kInsertionReach);
  for (; at > floor && order.rank(key_of(pairs[at - 1])) > rank; --at) pairs[at] = pairs[at - 1];
  pairs[at] = pair;
  return at > floor || at == 0;
}

// The first position from `at` on whose key is less than the one before it, or `count`.
ACCY_INLINE size_t find_descent(const Pair* pairs, size_t at, size_t count, Order order) {
#if HWY_TARGET != HWY_SCALAR
  constexpr simd::Tag<u32> d;
  constexpr size_t kStep = simd::kLanes<u32> / 2;
  const auto lowest = hn::Set(d, order.lowest);
  const auto key_mask = hn::OddEven(hn::Zero(d), hn::Set(d, low_mask(order.bits)));
  const auto ranks = [&](size_t from) {
    return hn::And(hn::Sub(hn::LoadU(d, reinterpret_cast<const u32*>(pairs + from)), lowest), key_mask);
  };
  for (; at + kStep <= count; at += kStep) {
    const intptr_t lane = hn::FindFirstTrue(d, hn::Lt(ranks(at), ranks(at - 1)));
    if (lane >= 0) return at + lane / 2;
  }
#endif
  while (at < count && order.rank(key_of(pairs[at - 1])) <= order.rank(key_of(pairs[at]))) ++at;
  return at;
}

// Finishes pairs that are sorted but for their lowest `ignored_bits`.
inline void mend_ties(Pair* pairs, Pair* spare, size_t count, Order order, u32 ignored_bits) {
  const Digit leading(order, ignored_bits, 32);
  for (size_t at = 1; (at = find_descent(pairs, at, count, order)) < count; ++at) {
    if (insert(pairs, at, order)) continue;
    const u32 tie = leading(key_of(pairs[at]));
    size_t begin = at;
    while (begin > 0 && leading(key_of(pairs[begin - 1])) == tie) --begin;
    while (at + 1 < count && leading(key_of(pairs[at + 1])) == tie) ++at;
    const size_t size = at + 1 - begin;
    if (cached_sort(pairs + begin, spare, size, order) == spare)
      __builtin_memcpy(pairs + begin, spare, size * sizeof(Pair));
  }
}

// Finds where each digit's keys start in sorted order, and returns how likely two keys are to share their digit.
// `starts` has room for a vector at least.
template <typename Key>
float find_starts(u32* starts, const Key* keys, size_t count, Digit digit) {
  const u32 buckets = larger(digit.buckets(), simd::kLanes<u32>);
  __builtin_memset(starts, 0, buckets * sizeof(u32));
  count_digits(starts, keys, count, digit);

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
class Pass {
 public:
  Pass(const Pair* pairs, size_t count, Digit digit)
      : count_(count), digit_(digit), tie_chance_(find_starts(next_, pairs, count, digit)) {}

  float tie_chance() const { return tie_chance_; }

  // Afterwards `pairs` points to the result.
  void run(Pair*& pairs, Pair*& spare) {
    const Digit digit = digit_;
    const Pair* from = pairs;
    Pair* to = spare;
#pragma GCC unroll 4
    for (size_t i = 0, count = count_; i < count; ++i) {
      const Pair pair = from[i];
      to[next_[digit(key_of(pair))]++] = pair;
    }
    spare = pairs;
    pairs = to;
  }

 private:
  alignas(simd::kCacheLine) u32 next_[1 << kMaxPassWidth];
  size_t count_;
  Digit digit_;
  float tie_chance_;
};

// Sorts by the leading bits, or by all where those would leave many ties. Returns how many low bits it ignored. Not
// inlined, so that the counters are off the stack when the caller recurses.
[[gnu::noinline]] inline u32 run_passes(Pair*& pairs, Pair*& spare, size_t count, Order order) {
  const u32 max_width = smaller(bit_width(count) + 1, kMaxPassWidth);
  if (order.bits <= max_width) {
    Pass(pairs, count, Digit(order, 0, order.bits)).run(pairs, spare);
    return 0;
  }
  constexpr u32 kExtraBits = 6;
  const u32 leading_bits = smaller(order.bits, smaller(bit_width(count) + kExtraBits, 2 * max_width));
  const u32 low_bits = order.bits - leading_bits;
  Pass middle(pairs, count, Digit(order, low_bits, leading_bits / 2));
  Pass high(pairs, count, Digit(order, low_bits + leading_bits / 2, max_width));
  const bool many_ties = middle.tie_chance() * high.tie_chance() * static_cast<float>(count) > 0.125f;
  if (many_ties && low_bits > 0) {
    const u32 width = ceil_div(low_bits, ceil_div(low_bits, max_width));
    for (u32 shift = 0; shift < low_bits; shift += width)
      Pass(pairs, count, Digit(order, shift, width)).run(pairs, spare);
  }
  middle.run(pairs, spare);
  high.run(pairs, spare);
  return many_ties ? 0 : low_bits;
}

// `spare` holds `count` pairs too. Returns whichever of the two has the result.
inline Pair* cached_sort(Pair* pairs, Pair* spare, size_t count, Order order) {
  if (count <= kInsertionReach) {
    for (size_t at = 1; at < count; ++at) insert(pairs, at, order);
    return pairs;
  }
  order = Span::of(pairs, count, order).narrow(order);
  if (order.bits == 0) return pairs;
  const u32 ignored_bits = run_passes(pairs, spare, count, order);
  if (ignored_bits > 0) mend_ties(pairs, spare, count, order, ignored_bits);
  return pairs;
}

}  // namespace accy::sort
