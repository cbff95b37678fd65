// How every sparse family reads its indices, on every device. These clamps make any content safe.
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

struct Range {
  u32 begin;
  u32 end;

  ACCY_INLINE u32 size() const { return end - begin; }
  ACCY_INLINE bool holds(u32 position) const { return begin <= position && position < end; }
};

ACCY_INLINE u32 clamp_index(i32 index, u32 last) { return smaller(static_cast<u32>(larger(index, 0)), last); }

// Where each segment starts in the stored entries. A segment is a CSR row or a SELL slice.
struct Offsets {
  const i32* starts;
  u32 segments;
  u32 stored;

  // For a segment up to `segments`.
  ACCY_INLINE u32 operator[](u32 segment) const { return clamp_index(starts[segment], stored); }

  ACCY_INLINE Range range(u32 segment) const {
    const u32 end = (*this)[segment + 1];
    return {clamp_index(starts[segment], end), end};
  }
};

// The stored entries, and the dense operand that their columns point into.
template <typename T>
struct Entries {
  const i32* cols;
  const T* values;
  const T* x;
  u32 x_extent;

  // Only where something is stored, since x may be empty otherwise.
  ACCY_INLINE u32 clamp(i32 column) const { return clamp_index(column, x_extent - 1); }
};

// COO skips an entry whose row or column fails this.
ACCY_INLINE bool in_range(i32 index, u32 extent) { return static_cast<u32>(index) < extent; }

// ELL and SELL.
inline constexpr i32 kPadding = -1;
ACCY_INLINE bool is_padding(i32 column) { return column < 0; }

// How many slots row `row_in_slice` has in a SELL slice of `size` entries. The last slot may be cut short.
ACCY_INLINE u32 slots_of_row(u32 size, u32 row_in_slice, u32 slice_size) {
  return size / slice_size + (row_in_slice < size % slice_size);
}

}  // namespace accy::sparse
