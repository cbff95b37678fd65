#include "../../scan/clear.cuh"
#include "../row_groups.cuh"
#include "keys.hpp"

namespace accy::sparse {

// The sort takes values as integers, and so from a copy that has no type. Sets `has_stray` if an index is out of range.
template <typename T, u32 Threads, u32 Items>
__global__ void __launch_bounds__(Threads)
    make_keys(u64* keys, T* copied_values, u32* has_stray, const i32* row_indices, const i32* cols, const T* values,
              u32 rows, u32 nnz, u32 x_extent, u32 column_bits) {
  follow_previous_kernel();
  struct Entry {
    u32 index;
    i32 row;
    i32 column;
    T value;
  };
  const u32 first = blockIdx.x * Threads * Items;
  bool are_in_range = true;
  for_batches<Items>(
      {first + threadIdx.x, smaller(first + Threads * Items, nnz)}, Threads,
      [&](u32 k) {
        return Entry{k, row_indices[k], cols[k], values[k]};
      },
      [&](const Entry& entry) {
        are_in_range &= in_range(entry.row, rows) && in_range(entry.column, x_extent);
        keys[entry.index] = KeyFormat{column_bits}.key(entry.row, entry.column);
        copied_values[entry.index] = entry.value;
      });
  if (!are_in_range) atomicExch(has_stray, 1);
}

// The first `group_blocks` blocks give each group a warp, and the others take `Items` entries a thread.
template <typename T, u32 Threads, u32 Items, u32 GroupRows>
__global__ void __launch_bounds__(Threads)
    unpack_keys(i32* row_ptr, i32* csr_cols, T* csr_values, const u64* keys, const u64* key_count, const u32* has_stray,
                u32 rows, u32 nnz, u32 column_bits, u32 group_blocks) {
  follow_previous_kernel();
  const KeyFormat format{column_bits};
  const RowGroups<GroupRows> groups{row_ptr, rows};
  const bool is_valid = *has_stray == 0;
  const u32 count = is_valid ? static_cast<u32>(*key_count) : 0;
  if (blockIdx.x < group_blocks) {
    return groups.finish_group(warp_in_grid(), count, is_valid, [&](u32 k) { return format.row(keys[k]); });
  }
  struct Entry {
    u32 index;
    u64 key;
    u64 previous_key;
  };
  const u32 first = (blockIdx.x - group_blocks) * Threads * Items;
  const u32 end = smaller(first + Threads * Items, nnz);
  for_batches<Items>(
      {first + threadIdx.x, smaller(end, count)}, Threads,
      [&](u32 k) {
        return Entry{k, keys[k], keys[larger(k, 1u) - 1]};
      },
      [&](const Entry& entry) {
        csr_cols[entry.index] = format.column(entry.key);
        groups.start_rows(entry.index, format.row(entry.key), format.row(entry.previous_key));
      });
  for (u32 k = larger(first, count) + threadIdx.x; k < end; k += Threads) {
    csr_cols[k] = kPadding;
    csr_values[k] = 0;
  }
}

}  // namespace accy::sparse
