// Finds where each row starts among entries that are sorted by row.
#pragma once

#include "balance.cuh"

namespace accy::sparse {

// Rows come in groups, so that no thread has more than a group of empty ones to fill. An entry sets the offsets of the
// rows in its group that start with it. A warp for each group sets those of the rows that follow its last entry.
template <u32 GroupRows>
struct RowGroups {
  ACCY_INLINE void start_rows(u32 entry, u32 row, u32 previous_row) const {
    const u32 first = larger(row - row % GroupRows, entry == 0 ? 0 : previous_row + 1);
#pragma unroll 1
    for (u32 r = first; r <= row; ++r) row_ptr[r] = static_cast<i32>(entry);
  }

  // Unless the entries `are_valid`, there must be none, and every offset is kNoOffset.
  template <typename RowOf>
  ACCY_INLINE void finish_group(u32 group, u32 count, bool are_valid, RowOf row_of) const {
    const u32 begin = group * GroupRows;
    const u32 end = smaller(begin + GroupRows, rows + 1);
    const u32 next_entry = search_by_warp<1>(count, {end}, row_of)[0];
    const u32 first = larger(begin, next_entry == 0 ? 0 : row_of(next_entry - 1) + 1);
    for (u32 r = first + lane_id(); r < end; r += kWarpSize)
      row_ptr[r] = are_valid ? static_cast<i32>(next_entry) : kNoOffset;
  }

  i32* row_ptr;
  u32 rows;
};

}  // namespace accy::sparse
