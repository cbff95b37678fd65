#include <accy/block.cuh>

#include "../balance.cuh"
#include "../plan/planes.cuh"
#include "../plan/source.hpp"

namespace accy::sparse::plan {

template <typename T>
ACCY_INLINE i32 diagonal_of(const Source<T>& source, u32 own_row, u32 entry) {
  return source.csr.cols[entry] - static_cast<i32>(source.begin.row + own_row);
}

// A hash set of up to 32 diagonals, in shared memory.
struct DiagonalSet {
  static constexpr i32 kFree = -0x7fffffff - 1;

  i32 cells[kWarpSize];
  u32 ranks[kWarpSize];

  // The diagonal's cell, or 32 if the set is full.
  ACCY_INLINE u32 find_or_add(i32 diagonal) {
    const u32 hash = static_cast<u32>(diagonal) * 0x9e3779b1u >> 27;
    for (u32 probe = 0; probe < kWarpSize; ++probe) {
      const u32 cell = (hash + probe) % kWarpSize;
      i32 held = *static_cast<volatile i32*>(cells + cell);
      if (held == kFree) held = atomicCAS(cells + cell, kFree, diagonal);
      if (held == kFree || held == diagonal) return cell;
    }
    return kWarpSize;
  }
};

// Whether the set has room for the row, and each of its entries has a place of its own there.
template <typename T>
ACCY_INLINE bool add_diagonals(DiagonalSet& set, const Source<T>& source, u32 row) {
  const Range piece = source.piece(row);
  u32 taken = 0;
  for (u32 entry = piece.begin; entry < piece.end; ++entry) {
    if (!in_range(source.csr.cols[entry], source.csr.x_extent)) return false;
    const u32 cell = set.find_or_add(diagonal_of(source, row, entry));
    if (cell == kWarpSize || (taken >> cell & 1) != 0) return false;
    taken |= 1u << cell;
  }
  return true;
}

// Stores the tile as diagonals, unless that would take more bytes than groups, or cannot be done.
template <typename T>
ACCY_INLINE bool write_diagonals(u8* data, Tile& tile, TileShape& shape, const Source<T>& source, u32 slots) {
  __shared__ DiagonalSet set;
  if (warp_id() == 0) {
    set.cells[lane_id()] = DiagonalSet::kFree;
    tile.diagonals[lane_id()] = 0;  // A product loads all of them, whatever the kind.
  }
  __syncthreads();
  bool fits = source.piece(shape.rows).size() == 0;
  for (u32 row = threadIdx.x; fits && row < shape.rows; row += kTileThreads) fits = add_diagonals(set, source, row);
  if (!__syncthreads_and(fits)) return false;

  const i32 own = set.cells[lane_id()];
  const u32 count = __popc(__ballot_sync(kFullWarp, own != DiagonalSet::kFree));
  const DiagonalLayout<T> layout(shape.rows);
  if (u64{count} * layout.pitch * 16 > u64{slots} * (sizeof(T) + 3)) return false;

  // They are stored in ascending order, since the order of the cells depends on which thread came first.
  if (warp_id() == 0 && own != DiagonalSet::kFree) {
    u32 rank = 0;
    for (const i32 other : set.cells) rank += other != DiagonalSet::kFree && other < own;
    set.ranks[lane_id()] = rank;
    tile.diagonals[rank] = own;
  }
  __syncthreads();

  constexpr u32 kRowsPerItem = DiagonalLayout<T>::kRowsPerItem;
  const u32 per_diagonal = layout.pitch * kRowsPerItem;
  for (u32 row = threadIdx.x; row < per_diagonal; row += kTileThreads) {
    T* const values = part_at<T>(data, 0) + row % layout.pitch * kRowsPerItem + row / layout.pitch;
    for (u32 diagonal = 0; diagonal < count; ++diagonal) values[diagonal * per_diagonal] = gap<T>();
    const Range piece = row < shape.rows ? source.piece(row) : Range{0, 0};
    for (u32 entry = piece.begin; entry < piece.end; ++entry) {
      const u32 diagonal = set.ranks[set.find_or_add(diagonal_of(source, row, entry))];
      values[diagonal * per_diagonal] = stored_value(source.csr.values[entry], true);
    }
  }
  shape.kind = TileKind::kDiagonals;
  shape.count = count;
  return true;
}

// Fills first_slots[0, rows], and returns how many slots the tile has.
template <typename T>
ACCY_INLINE u32 count_slots(u32* first_slots, const Source<T>& source) {
  __shared__ BlockStorage<u32, kTileThreads> storage;
  u32 slots = 0;
  for (u32 first = 0; first <= source.rows(); first += kTileThreads) {
    const u32 row = first + threadIdx.x;
    const u32 own = row <= source.rows() ? larger<u32>(source.piece(row).size(), row < source.rows()) : 0;
    const Scanned<u32> scanned = block_scan(own, storage);
    if (row <= source.rows()) first_slots[row] = slots + scanned.before;
    slots += scanned.total;
    __syncthreads();
  }
  return slots;
}

// The least and the greatest of the columns that are in range.
template <typename T>
ACCY_INLINE Range find_columns(const Source<T>& source) {
  __shared__ BlockStorage<u32, kTileThreads> storage[2];
  u32 least = ~0u;
  u32 greatest = 0;
  for (u32 entry = source.begin.entry + threadIdx.x; entry < source.end.entry; entry += kTileThreads) {
    const u32 column = to_u32(source.csr.cols[entry]);
    if (column >= source.csr.x_extent) continue;
    least = smaller(least, column);
    greatest = larger(greatest, column);
  }
  greatest = block_reduce(greatest, storage[0], Max{});
  return {smaller(block_reduce(least, storage[1], Min{}), greatest), greatest};
}

template <typename Column, typename T>
ACCY_INLINE void write_groups(u8* data, const TileShape& shape, const Source<T>& source, const u32* first_slots) {
  const GroupLayout<T, Column> layout(shape.count);
  for (u32 group = threadIdx.x; group < shape.count; group += kTileThreads) {
    const u32 first_slot = group * kGroupSlots;
    const u32 first_row = binary_search(shape.rows, first_slot + 1, [&](u32 row) { return first_slots[row + 1]; });
    Group<T> values;
    Group<Column> columns;
    u32 row_ends = 0;
    ACCY_UNROLL
    for (u32 i = 0; i < kGroupSlots; ++i) {
      const u32 row = first_row + __popc(row_ends);
      const Range piece = source.piece(row);
      const u32 entry = piece.begin + (first_slot + i - first_slots[row]);
      const T value = entry < piece.end ? source.csr.values[entry] : 0;
      const u32 column = entry < piece.end ? to_u32(source.csr.cols[entry]) : ~0u;
      values[i] = stored_value(value, column < source.csr.x_extent);
      columns[i] = column < source.csr.x_extent ? static_cast<Column>(column - shape.least_column) : 0;
      if (row < shape.rows && entry + 1 >= piece.end) row_ends |= 1u << i;
    }
    store_in_planes(data, layout.pitch, group, values);
    store_in_planes(data + layout.columns_offset(), layout.pitch, group, columns);
    part_at<u32>(data, layout.marks_offset())[group] = mark_of(row_ends, first_row);
  }
}

template <typename Item>
ACCY_INLINE void copy_by_grid(u8* plan, u64 offset, const Item* items, u32 count) {
  for (u32 i = thread_in_grid(); i < count; i += gridDim.x * kTileThreads) part_at<Item>(plan, offset)[i] = items[i];
}

// A block for each tile.
template <typename T>
__global__ void __launch_bounds__(kTileThreads, 2)
    plan_tiles(u8* plan, const i32* row_ptr, const i32* cols, const T* values, u32 rows, u32 nnz, u32 x_extent,
               bool cuts_rows, const u32* has_wrong_offsets) {
  if (thread_in_grid() == 0) {
    *part_at<Header>(plan, 0) = {signature_of<T>(kGpuLayout, rows, nnz, x_extent), *has_wrong_offsets};
  }
  if (rows == 0) return;
  if (*has_wrong_offsets != 0) {
    const CsrCopy<T> copy(nnz);
    copy_by_grid(plan, copy.values, values, nnz);
    copy_by_grid(plan, copy.cols, cols, nnz);
    copy_by_grid(plan, copy.row_ptr, row_ptr, rows + 1);
    return;
  }

  const Csr<T> csr = {{row_ptr, rows, nnz}, cols, values, x_extent};
  const u32 span = ceil_div(rows + nnz, gridDim.x);
  const Source<T> source = source_of_span(csr, blockIdx.x, span, cuts_rows ? span : ~0u);
  const u32 row_start = csr.offsets[source.begin.row];
  const bool ends_cut_row = source.rows() != 0 && row_start < source.begin.entry;
  TileShape shape = {.first_row = source.begin.row,
                     .rows = source.rows(),
                     .position = source.begin.position(),
                     .first_row_begins_in = ends_cut_row ? (source.begin.row + row_start) / span : blockIdx.x};
  Tile& tile = part_at<Tile>(plan, kHeaderBytes)[blockIdx.x];
  u8* const data = plan + tile_data_offset<T>(gridDim.x, blockIdx.x, shape.position);

  __shared__ u32 first_slots[kLongestSpan + 1];
  const u32 slots = count_slots(first_slots, source);
  if (!write_diagonals(data, tile, shape, source, slots)) {
    const Range columns = find_columns(source);
    shape.kind = columns.size() <= 0xffff ? TileKind::kNarrowGroups : TileKind::kWideGroups;
    shape.count = ceil_div(slots, kGroupSlots);
    shape.least_column = columns.begin;
    if (shape.kind == TileKind::kNarrowGroups) {
      write_groups<u16>(data, shape, source, first_slots);
    } else {
      write_groups<u32>(data, shape, source, first_slots);
    }
  }
  if (threadIdx.x == 0) tile.shape = shape;
}

// A thread for each row.
__global__ void __launch_bounds__(kTileThreads, 4)
    check_offsets(u32* has_wrong_offsets, const i32* row_ptr, u32 rows, u32 nnz) {
  const Offsets<i32> offsets = {row_ptr, rows, nnz};
  const u32 row = thread_in_grid();
  if (row < rows && !offsets.is_well_formed(offsets.range(row))) *has_wrong_offsets = 1;
}

}  // namespace accy::sparse::plan
