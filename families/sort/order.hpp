#pragma once

#include <accy/portable.hpp>

namespace accy::sort {

// For 0 to 32 bits.
ACCY_INLINE constexpr u32 low_mask(u32 bits) { return static_cast<u32>((u64{1} << bits) - 1); }

// Keys sort as the unsigned numbers that rank() gives, which are below 2^bits.
struct Order {
  u32 lowest;
  u32 bits;

  template <typename K>
  ACCY_INLINE static Order of(u32 key_bits) {
    return {same_type<K, i32> && key_bits == 32 ? 0x80000000u : 0, key_bits};
  }

  ACCY_INLINE u32 rank(u32 key) const { return (key - lowest) & low_mask(bits); }
  ACCY_INLINE u32 highest() const { return lowest - 1; }
};

// Some adjacent bits of a key's rank.
class Digit {
 public:
  ACCY_INLINE Digit(Order order, u32 shift, u32 width)
      : lowest_(order.lowest), shift_(shift), mask_(low_mask(order.bits) >> shift & low_mask(width)) {}

  ACCY_INLINE u32 operator()(u32 key) const { return (key - lowest_) >> shift_ & mask_; }
  ACCY_INLINE u32 buckets() const { return mask_ + 1; }

 private:
  u32 lowest_;
  u32 shift_;
  u32 mask_;
};

}  // namespace accy::sort
