#include "../../reduce/by_key.hpp"
#include "../../sort/radix_pairs.hpp"
#include "../path.hpp"
#include "by_counting.hpp"
#include "keys.hpp"

namespace accy::sparse {

template <typename T>
struct ConversionWorkspace {
  ConversionWorkspace(cpu::Arena& arena, u32 nnz)
      : keys(arena.take<u64>(nnz)),
        sorted_keys(arena.take<u64>(nnz)),
        sorted_values(arena.take<T>(nnz)),
        sorter(arena, nnz) {}

  u64* keys;
  u64* sorted_keys;
  T* sorted_values;
  sort::WorkspaceFor<u64, T> sorter;
};

// Flags of what holds for some entry.
enum Finding : u32 {
  kOutOfRange = 1,
  kBreaksRowOrder = 2,  // it does not come after the one before it, by row and then by column
  kBreaksColumnOrder = 4,
};

template <typename T>
u32 survey(const cpu::Context& context, Triplets<T> a) {
  const auto flag_if = [](bool holds, Finding flag) { return holds ? u32{flag} : 0; };
  const auto range_flags = [=](u64 k) {
    return flag_if(!in_range(a.row_indices[k], a.rows), kOutOfRange) |
           flag_if(!in_range(a.cols[k], a.x_extent), kOutOfRange);
  };
  // Where the minor index does not rise, the major one must.
  const auto breaks_order = [](const i32* major, const i32* minor, u64 k) {
    return to_u32(major[k]) < to_u32(major[k - 1]) + (minor[k] <= minor[k - 1]);
  };
  u32 findings = a.nnz == 0 ? 0 : range_flags(0);
  context.parallel_ranges(a.nnz, kEntriesPerTask, [=, &findings](u64 begin, u64 end, u32) {
    u32 own = 0;
    for (u64 k = larger<u64>(begin, 1); k < end; ++k) {
      own |= range_flags(k) | flag_if(breaks_order(a.row_indices, a.cols, k), kBreaksRowOrder) |
             flag_if(breaks_order(a.cols, a.row_indices, k), kBreaksColumnOrder);
    }
    __atomic_fetch_or(&findings, own, __ATOMIC_RELAXED);
  });
  return findings;
}

// Each task takes a run of rows. No branch depends on their lengths.
inline void unpack_keys(const cpu::Context& context, i32* row_ptr, i32* csr_cols, const u64* keys, u32 count, u32 rows,
                        KeyFormat format) {
  const u64 offsets = u64{rows} + 1;
  context.parallel_ranges(offsets, ceil_div(offsets, tasks_for(offsets + count)), [=](u64 first, u64 last, u32) {
    const auto row_of = [=](u32 k) { return format.row(keys[k]); };
    const Range entries = {binary_search(count, first, row_of), binary_search(count, last, row_of)};
    for (u64 k = entries.begin; k < entries.end; ++k) csr_cols[k] = format.column(keys[k]);
    // A row's first entry writes last. An empty row then starts where the next one does.
    i32 start = static_cast<i32>(entries.end);
    std::fill(row_ptr + first, row_ptr + last, start);
    for (u64 k = entries.end; k-- > entries.begin;) row_ptr[row_of(k)] = static_cast<i32>(k);
    for (u64 row = last; row-- > first;) row_ptr[row] = start = smaller(start, row_ptr[row]);
  });
}

// Returns how many entries are left.
template <typename T>
u32 convert_by_sorting(const cpu::Context& context, Csr<T> csr, Triplets<T> a, KeyFormat format, u32 key_bits,
                       const ConversionWorkspace<T>& workspace) {
  u64* const keys = workspace.keys;
  context.parallel_ranges(a.nnz, kEntriesPerTask, [=](u64 begin, u64 end, u32) {
    for (u64 k = begin; k < end; ++k) keys[k] = format.key(a.row_indices[k], a.cols[k]);
  });
  sort::radix_pairs(context, workspace.sorted_keys, workspace.sorted_values, keys, a.values, a.nnz, key_bits,
                    workspace.sorter);
  u64 count = 0;
  reduce::by_key(context, keys, csr.values, &count, workspace.sorted_keys, workspace.sorted_values, a.nnz);
  unpack_keys(context, csr.row_ptr, csr.cols, keys, count, a.rows, format);
  return count;
}

template <typename T>
void coo_to_csr(const cpu::Context& context, i32* row_ptr, i32* csr_cols, T* csr_values, const i32* row_indices,
                const i32* cols, const T* values, u32 rows, u32 nnz, u32 x_extent, u32 column_bits, u32 key_bits,
                const ConversionWorkspace<T>& workspace) {
  const Triplets<T> a = {row_indices, cols, values, rows, nnz, x_extent};
  const Csr<T> csr = {row_ptr, csr_cols, csr_values};
  const u32 findings = survey(context, a);
  u32 count = nnz;
  if ((findings & kOutOfRange) != 0) {
    std::fill_n(row_ptr, u64{rows} + 1, kNoOffset);
    count = 0;
  } else if (findings == (kBreaksRowOrder | kBreaksColumnOrder)) {
    count = convert_by_sorting(context, csr, a, {column_bits}, key_bits, workspace);
  } else {
    convert_by_counting(context, csr, a, reinterpret_cast<u32*>(workspace.keys));
  }
  context.parallel_ranges(nnz - count, kEntriesPerTask, [=](u64 begin, u64 end, u32) {
    std::fill(csr_cols + count + begin, csr_cols + count + end, kPadding);
    std::fill(csr_values + count + begin, csr_values + count + end, T{0});
  });
}

}  // namespace accy::sparse
