// A block while it is planned: the entries that have no place yet, and the bytes written so far.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "../plan/source.hpp"
#include "../plan/steps.hpp"

namespace accy::sparse::plan {

// The most that a step, a braid or a single takes of the plan for each of its entries, and a slice for each of its
// rows.
template <typename T>
inline constexpr u32 kBytesPerEntry = sizeof(T) + 7;

template <typename T>
struct Entry {
  u32 column;
  T value;
};

// Row r has the entries in ranges[r], by ascending column. All columns are in range, or 0 if there is none.
template <typename T>
struct Unplaced {
  Entry<T>* entries;
  Range* ranges;
  u32 rows;
};

template <typename T>
void read_rows(const Unplaced<T>& block, const Source<T>& source, u32 first_row) {
  const Csr<T> csr = source.csr;
  const u32 first_entry = source.piece(first_row).begin;
  const u32 count = source.piece(first_row + block.rows - 1).end - first_entry;
  for (size_t k = 0; k < count; ++k) {
    const u32 column = to_u32(csr.cols[first_entry + k]);
    const bool has_column = column < csr.x_extent;
    block.entries[k] = {has_column ? column : 0, stored_value(csr.values[first_entry + k], has_column)};
  }
  for (u32 row = 0; row < block.rows; ++row) {
    const Range piece = source.piece(first_row + row);
    const Range range = block.ranges[row] = {piece.begin - first_entry, piece.end - first_entry};
    const auto by_column = [](const Entry<T>& a, const Entry<T>& b) { return a.column < b.column; };
    if (!std::is_sorted(block.entries + range.begin, block.entries + range.end, by_column)) {
      std::sort(block.entries + range.begin, block.entries + range.end, by_column);
    }
  }
}

// Values go straight to the plan. Records wait in a buffer, since their place depends on the number of steps.
template <typename T>
class BlockWriter {
 public:
  BlockWriter(u8* block, u8* buffer, u32 rows)
      : header_{.rows = rows}, block_(block), buffer_(buffer), next_record_(buffer) {}

  template <typename Record>
  ACCY_INLINE void add(const Record& record) {
    header_.braids += same_type<Record, Braid<T>>;
    header_.singles += same_type<Record, Single<T>>;
    std::memcpy(next_record_, &record, sizeof record);
    next_record_ += sizeof record;
  }

  template <typename Record>
  ACCY_INLINE void add_step(const T (&values)[simd::kLanes<T>], const Record& record) {
    std::memcpy(end_of_values(), values, sizeof values);
    ++header_.steps;
    add(record);
  }

  // Returns the end of the block.
  u8* finish() {
    const u8* const end = std::copy(buffer_, next_record_, end_of_values());
    header_.bytes = ceil_div<u32>(end - block_, simd::kCacheLine) * simd::kCacheLine;
    *part_at<BlockHeader>(block_, 0) = header_;
    return block_ + header_.bytes;
  }

 private:
  u8* end_of_values() const { return block_ + simd::kCacheLine + u64{header_.steps} * simd::kLanes<T> * sizeof(T); }

  BlockHeader header_;
  u8* block_;
  u8* buffer_;
  u8* next_record_;
};

}  // namespace accy::sparse::plan
