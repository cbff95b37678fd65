// How a planner shares out a matrix whose offsets are right: in equal spans of the merge path, with their ends moved
// back to the start of a row. Only a long row is cut.
#pragma once

#include "../merge_path.hpp"

namespace accy::sparse::plan {

template <typename T>
struct Csr {
  Offsets<i32> offsets;
  const i32* cols;
  const T* values;
  u32 x_extent;
};

// A point on the merge path.
struct Cut {
  u32 row;
  u32 entry;

  ACCY_INLINE u32 position() const { return row + entry; }
};

// The part of the matrix between two cuts. It has a piece of each row that ends there. One more piece, which is mostly
// empty, belongs to the row that goes on after it.
template <typename T>
struct Source {
  Csr<T> csr;
  Cut begin;
  Cut end;

  ACCY_INLINE u32 rows() const { return end.row - begin.row; }

  ACCY_INLINE Range piece(u32 own_row) const {
    const u32 row = begin.row + own_row;
    return {larger(to_u32(csr.offsets.starts[row]), begin.entry),
            row < end.row ? to_u32(csr.offsets.starts[row + 1]) : end.entry};
  }
};

// It has at most `span` rows, and fewer than `span + longest_whole_row` entries.
template <typename T>
ACCY_INLINE Source<T> source_of_span(const Csr<T>& csr, u64 index, u32 span, u32 longest_whole_row) {
  const Offsets<i32> offsets = csr.offsets;
  const auto cut_before = [&](u64 span_index) -> Cut {
    const u32 position = smaller<u64>(span_index * span, offsets.segments + offsets.stored);
    const u32 row = segments_before(offsets, position);
    const bool is_cut = row < offsets.segments && offsets.range(row).size() > longest_whole_row;
    return {row, is_cut ? larger(position - row, offsets[row]) : offsets[row]};
  };
  return {csr, cut_before(index), cut_before(index + 1)};
}

}  // namespace accy::sparse::plan
