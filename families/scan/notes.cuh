// How a block posts a total for others: as a note, whose words are never zero. So the note says that it is there, and
// needs no fence. A format has the type Note, and converts with write() and read().
#pragma once

#include <accy/memory.cuh>

namespace accy::scan {

inline constexpr u64 kPresent = u64{1} << 63;

template <u32 Words>
ACCY_INLINE bool is_present(const Packet<u64, Words>& note) {
  return note[0] != 0 && note[Words - 1] != 0;
}

// For 32 bits, an f64, or a u64 below 2^63. An f64 has no bit to spare and is inverted: only one NaN has all bits set,
// and it becomes another.
template <typename S>
struct OneWord {
  using Note = Packet<u64, 1>;

  ACCY_INLINE static Note write(S total) {
    if constexpr (same_type<S, double>) {
      return {larger(~bits_as<u64>(total), u64{1})};
    } else {
      return {kPresent | bits_as<BitsOf<S>>(total)};
    }
  }

  ACCY_INLINE static S read(Note note) {
    if constexpr (same_type<S, double>) {
      return bits_as<double>(~note[0]);
    } else {
      return bits_as<S>(static_cast<BitsOf<S>>(note[0] & ~kPresent));
    }
  }
};

// For any 64 bits, and a count below 2^62 beside them.
struct TwoWords {
  using Note = Packet<u64, 2>;

  ACCY_INLINE static Note write(u64 total, u64 count = 0) {
    return {kPresent | total, kPresent | count << 1 | total >> 63};
  }
  ACCY_INLINE static u64 read(Note note) { return (note[0] & ~kPresent) | note[1] << 63; }
  ACCY_INLINE static u64 read_count(Note note) { return (note[1] & ~kPresent) >> 1; }
};

}  // namespace accy::scan
