// The CPU sorts by as few bits as the keys at hand differ in.
#pragma once

#include <cstddef>

#include "order.hpp"

namespace accy::sort {

ACCY_INLINE u32 bit_width(u64 value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }

// The least and greatest rank among some keys.
template <typename Word>
struct Span {
  Word least;
  Word greatest;
};

// Keys sort as the unsigned numbers that rank() gives, which are below 2^bits.
template <typename Word>
struct Range {
  ACCY_INLINE Word rank(Word key) const { return (key - lowest) & low_mask<Word>(bits); }

  // Orders the keys of `span` alike, with the fewest bits.
  Range narrowed(Span<Word> span) const { return {lowest + span.least, bit_width(span.greatest - span.least)}; }

  Word lowest;
  u32 bits;
};

// Some adjacent bits of a key's rank.
template <typename Word>
class Digit {
 public:
  ACCY_INLINE Digit(Range<Word> range, u32 shift, u32 width)
      : lowest_(range.lowest), shift_(shift), mask_(low_mask<u32>(smaller(range.bits - shift, width))) {}

  ACCY_INLINE u32 operator()(Word key) const { return static_cast<u32>((key - lowest_) >> shift_) & mask_; }
  ACCY_INLINE u32 buckets() const { return mask_ + 1; }

 private:
  Word lowest_;
  u32 shift_;
  u32 mask_;
};

// A digit for ranks that crowd near 0, as in a power law. It reads a rank as a floating-point number does: where the
// highest bit is, and some of those that follow.
template <typename Word>
class LogarithmicDigit {
 public:
  // It takes `width` bits at most, which must be more than 6 and fewer than the range has.
  ACCY_INLINE LogarithmicDigit(Range<Word> range, u32 width)
      : range_(range), fraction_bits_(width - bit_width(range.bits - 1)) {}

  ACCY_INLINE u32 operator()(Word key) const {
    const u64 rank = range_.rank(key);
    const u32 shift = 63 - __builtin_clzll(rank >> fraction_bits_ | 1);
    return (shift << fraction_bits_) + static_cast<u32>(rank >> shift);
  }
  ACCY_INLINE u32 buckets() const { return (range_.bits - fraction_bits_ + 1) << fraction_bits_; }

 private:
  Range<Word> range_;
  u32 fraction_bits_;
};

// An item is a bare key, or a pair, which has its own key_of().
ACCY_INLINE u32 key_of(u32 key) { return key; }
ACCY_INLINE u64 key_of(u64 key) { return key; }

template <typename Item, typename Word>
Span<Word> span_of(const Item* items, size_t count, Range<Word> range) {
  Word least = ~Word{0};
  Word greatest = 0;
  for (size_t i = 0; i < count; ++i) {
    const Word rank = range.rank(key_of(items[i]));
    least = smaller(least, rank);
    greatest = larger(greatest, rank);
  }
  return {least, greatest};
}

template <typename Item, typename AnyDigit>
ACCY_INLINE void count_digits(u32* counts, const Item* items, size_t count, AnyDigit digit) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) ++counts[digit(key_of(items[i]))];
}

}  // namespace accy::sort
