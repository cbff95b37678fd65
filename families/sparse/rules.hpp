// What every sparse family makes of its indices, on every device. An index that is wrong makes its row NaN.
#pragma once

#include <accy/portable.hpp>

namespace accy::sparse {

template <typename T>
struct AccumulatorOf {
  using Type = float;
};
template <>
struct AccumulatorOf<double> {
  using Type = double;
};

template <typename T>
using Accumulator = typename AccumulatorOf<T>::Type;

// Each device defines these its own way.
template <typename T>
ACCY_INLINE Accumulator<T> widen(T value);
template <typename T>
ACCY_INLINE T narrow(Accumulator<T> sum);

template <typename T>
ACCY_INLINE T not_a_number() {
  return narrow<T>(bits_as<float>(0x7fffffffu));
}

struct Range {
  u32 begin;
  u32 end;

  ACCY_INLINE u32 size() const { return end - begin; }
  ACCY_INLINE bool holds(u32 position) const { return begin <= position && position < end; }
};

// Indices are stored as i32 or i64, which the templates call I. Extents lie below 2^31 with either, so all arithmetic
// is in 32 bits. An index that is negative or too large comes out beyond every extent.
ACCY_INLINE u32 to_u32(i32 index) { return static_cast<u32>(index); }
ACCY_INLINE u32 to_u32(i64 index) { return index >> 32 == 0 ? static_cast<u32>(index) : ~0u; }

template <typename I>
ACCY_INLINE bool in_range(I index, u32 extent) {
  return to_u32(index) < extent;
}

// The most terms that a sum may have and not be long. The family files state it.
inline constexpr u32 kShortSum = 1024;

// `pitch` entries add one term to each of a segment's sums.
ACCY_INLINE bool has_long_sums(Range segment, u32 pitch) { return segment.size() / pitch > kShortSum; }

// Whether a run of segments is in order with the nearest offsets, on either side, whose index is a multiple of 2^level.
// The level is below 32.
template <typename StartOf>
ACCY_INLINE bool is_run_nested_at(Range run, u32 level, u32 segments, StartOf start_of) {
  const u32 low_bits = (1u << level) - 1;
  const u32 after = ((run.end - 1) | low_bits) + 1;
  const bool follows = start_of(run.begin & ~low_bits) <= start_of(run.begin);
  const bool precedes = start_of(run.end) <= start_of(after <= segments ? after : run.end);
  return follows && precedes;
}

// Where each segment starts in the stored entries. A segment is a CSR row or a SELL slice.
//
// Offsets that zigzag let any number of well-formed segments overlap, and summing them all would take quadratic time.
// So a long segment must also be nested, which no two that overlap can both be. That takes a few reads to tell, and
// does not depend on how the work is shared out.
template <typename I>
struct Offsets {
  const I* starts;
  u32 segments;
  u32 stored;

  // For searches: clamped to the entries, for a segment up to `segments`.
  ACCY_INLINE u32 operator[](u32 segment) const { return clamped<I>(starts[segment], 0, stored); }

  // As stored, so a negative offset lies past the entries.
  ACCY_INLINE Range range(u32 segment) const { return {to_u32(starts[segment]), to_u32(starts[segment + 1])}; }

  ACCY_INLINE bool is_well_formed(Range range) const { return range.begin <= range.end && range.end <= stored; }

  ACCY_INLINE bool is_nested_at(Range run, u32 level) const {
    return is_run_nested_at(run, level, segments, [this](u32 segment) { return starts[segment]; });
  }

  // A binary search for an entry of a nested run reads only those offsets outside it, and so finds it.
  ACCY_INLINE bool is_nested(Range run) const {
    bool nested = true;
    for (u32 level = 0; segments >> level != 0; ++level) nested &= is_nested_at(run, level + 1);
    return nested;
  }

  // The rule for offsets: a segment has its sums if this holds, and is NaN otherwise. It holds throughout a run of
  // well-formed segments that is nested, which is what the fast paths test.
  ACCY_INLINE bool has_sums(u32 segment, u32 pitch) const {
    const Range own = range(segment);
    return is_well_formed(own) && (!has_long_sums(own, pitch) || is_nested({segment, segment + 1}));
  }
};

// What all of a conversion's row_ptr holds if an index is out of range.
inline constexpr i32 kNoOffset = -1;

// ELL and SELL.
inline constexpr i32 kPadding = -1;
ACCY_INLINE bool is_padding(i32 column) { return column < 0; }

// The rule for columns: what stands in for x where a column is out of range. A zero of either sign times itself is +0.
template <typename T>
ACCY_INLINE T stray_factor(T value) {
  return widen(value) == 0 ? value : not_a_number<T>();
}

// The stored entries, and the dense operand that their columns point into.
template <typename T, typename I = i32>
struct Entries {
  const I* cols;
  const T* values;
  const T* x;
  u32 x_extent;

  // What an entry adds to its row. Only the read of x is conditional, so that a GPU has many in flight. A column's
  // element of x is at `column * pitch`.
  template <typename Column>
  ACCY_INLINE Accumulator<T> term(Column column, T value, u64 pitch = 1) const {
    T factor = stray_factor(value);
    if (in_range(column, x_extent)) factor = x[static_cast<u32>(column) * pitch];
    return widen(value) * widen(factor);
  }

  ACCY_INLINE Entries from(u64 entry) const { return {cols + entry, values + entry, x, x_extent}; }

  ACCY_INLINE Accumulator<T> term_at(u64 entry) const { return term(cols[entry], values[entry]); }

  ACCY_INLINE Accumulator<T> term_or_zero(bool counts, I column, T value) const {
    return term(counts ? static_cast<i32>(to_u32(column)) : kPadding, counts ? value : T{});
  }

  // Of ELL and SELL.
  ACCY_INLINE Accumulator<T> padded_term(i32 column, T value) const {
    return term(column, is_padding(column) ? T{} : value);
  }
};

// How many slots row `row_in_slice` has in a SELL slice of `size` entries. The last slot may be cut short.
ACCY_INLINE u32 slots_of_row(u32 size, u32 row_in_slice, u32 slice_size) {
  return size / slice_size + (row_in_slice < size % slice_size);
}

}  // namespace accy::sparse
