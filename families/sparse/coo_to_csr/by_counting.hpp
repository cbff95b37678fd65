// A fast path for entries that are ordered by rows or by columns and have no duplicates, as when a matrix is transposed
// or read from a file. Each row then meets its columns in ascending order, so one counting sort by row does it all.
#pragma once

#include <accy/cpu.hpp>
#include <algorithm>
#include <utility>

#include "triplets.hpp"

namespace accy::sparse {

// `spare` has room for `nnz` counters.
template <typename T>
void convert_by_counting(const cpu::Context& context, Csr<T> csr, Triplets<T> a, u32* spare) {
  // Each slice of the entries has a counter for each row. Those of the last one end up as the offsets.
  const u64 slices = clamped(a.nnz / larger(a.rows, kEntriesPerTask), 1u, context.threads());
  const auto counters_of = [=](u64 slice) {
    return slice + 1 < slices ? spare + slice * a.rows : reinterpret_cast<u32*>(csr.row_ptr) + 1;
  };
  const auto begin_of = [=](u64 slice) { return a.nnz * slice / slices; };

  context.parallel_for(slices, [=](u64 slice, u32) {
    u32* const counts = counters_of(slice);
    std::fill_n(counts, a.rows, 0);
#pragma GCC unroll 4
    for (u64 k = begin_of(slice), end = begin_of(slice + 1); k < end; ++k) ++counts[a.row_indices[k]];
  });
  csr.row_ptr[0] = 0;
  u32* const last_counters = counters_of(slices - 1);
  u32 start = 0;
  for (u64 row = 0; row < a.rows; ++row) {
    for (u64 slice = 0; slice + 1 < slices; ++slice) start += std::exchange(spare[slice * a.rows + row], start);
    start += std::exchange(last_counters[row], start);
  }
  context.parallel_for(slices, [=](u64 slice, u32) {
    u32* const next = counters_of(slice);
#pragma GCC unroll 4
    for (u64 k = begin_of(slice), end = begin_of(slice + 1); k < end; ++k) {
      const u32 place = next[a.row_indices[k]]++;
      csr.cols[place] = a.cols[k];
      csr.values[place] = a.values[k] + 0;  // -0 becomes 0, as in any sum
    }
  });
}

}  // namespace accy::sparse
