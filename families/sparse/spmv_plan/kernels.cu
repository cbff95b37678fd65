#include <accy/block.cuh>

#include "../balance.cuh"
#include "../plan/planes.cuh"

namespace accy::sparse::plan {

template <typename T>
ACCY_INLINE T term_of(T value, T factor) {
  return is_gap(value) ? 0 : value * factor;
}

// Each lane brings one of the tile's diagonals. No load of x waits for a value, so a batch takes one trip to memory.
template <typename T>
ACCY_INLINE void multiply_diagonals(T* y, const u8* data, const TileShape& shape, i32 lane_diagonal, const T* x,
                                    u32 x_extent) {
  constexpr u32 kBatch = 5;
  constexpr u32 kRows = DiagonalLayout<T>::kRowsPerItem;
  using Item = Packet<T, kRows>;
  const u32 pitch = DiagonalLayout<T>(shape.rows).pitch;
  for (u32 first_item = warp_id() * kWarpSize; first_item < pitch; first_item += kTileThreads) {
    const u32 item = smaller(first_item + lane_id(), pitch - 1);
    Item sums = {};
#pragma unroll 1
    for (u32 first = 0; first < shape.count; first += kBatch) {
      Item values[kBatch];
      Item factors[kBatch];
      ACCY_UNROLL
      for (u32 k = 0; k < kBatch; ++k) {
        const u32 diagonal = smaller(first + k, shape.count - 1);
        values[k] = load_streaming(part_at<Item>(data, 0) + (diagonal * pitch + item));
        const u32 column = shape.first_row + item + __shfl_sync(kFullWarp, lane_diagonal, diagonal);
        ACCY_UNROLL
        for (u32 i = 0; i < kRows; ++i) factors[k][i] = x[smaller(column + i * pitch, x_extent - 1)];
      }
      __syncwarp();  // or the compiler saves registers by waiting for some loads before it starts the others
      ACCY_UNROLL
      for (u32 k = 0; k < kBatch; ++k) {
        ACCY_UNROLL
        for (u32 i = 0; i < kRows; ++i) {
          if (first + k < shape.count && !is_gap(values[k][i])) sums[i] += values[k][i] * factors[k][i];
        }
      }
    }
    ACCY_UNROLL
    for (u32 i = 0; i < kRows; ++i) {
      const u32 row = item + i * pitch;
      if (first_item + lane_id() < pitch && row < shape.rows) y[shape.first_row + row] = sums[i];
    }
  }
}

// Of a run of slots: the sum after the last row that ends in it.
template <typename T>
struct OpenSum {
  T sum;
  bool ends_a_row;
};

struct Append {
  template <typename T>
  ACCY_INLINE OpenSum<T> operator()(OpenSum<T> first, OpenSum<T> second) const {
    return {second.ends_a_row ? second.sum : first.sum + second.sum, first.ends_a_row || second.ends_a_row};
  }
};

// What the lower threads, and `carry` before them, add to the row that is open where this thread's slots begin. Moves
// `carry` past the block's slots.
template <typename T>
ACCY_INLINE T scan_open_sums(OpenSum<T> own, T& carry, BlockStorage<OpenSum<T>, kTileThreads>& storage) {
  const u32 ending_lanes = __ballot_sync(kFullWarp, own.ends_a_row);
  const u32 ending_below = ending_lanes & lanes_below();
  own.sum = warp_scan_runs(own.sum, ending_lanes);
  const OpenSum<T> in_warp = {from_lane_below(own.sum, T{0}), ending_below != 0};
  const Append append;
  const auto warps =
      scan_warp_totals(OpenSum<T>{own.sum, ending_lanes != 0}, lane_id() == kWarpSize - 1, storage, append);
  const OpenSum<T> earlier = {carry, false};
  carry = append(earlier, warps.total).sum;
  return append(append(earlier, warps.before), in_warp).sum;
}

// Returns the tile's part of the row that goes on after it.
template <typename Column, typename T>
ACCY_INLINE T multiply_groups(T* y, const u8* data, const TileShape& shape, const T* x) {
  __shared__ BlockStorage<OpenSum<T>, kTileThreads> storage[2];  // by turns, which saves a barrier
  const GroupLayout<T, Column> layout(shape.count);
  x += shape.least_column;
  // Columns are loaded a round ahead, so that x and the values can take one trip to memory.
  const auto columns_of = [&](u32 group) {
    return load_from_planes<Column>(data + layout.columns_offset(), layout.pitch, group);
  };
  Group<Column> columns = {};
  if (threadIdx.x < shape.count) columns = columns_of(threadIdx.x);
  T carry = 0;
#pragma unroll 1
  for (u32 first = 0; first < shape.count; first += kTileThreads) {
    const u32 group = first + threadIdx.x;
    Group<T> terms = {};
    u32 mark = 0;
    if (group < shape.count) {
      const Group<T> values = load_from_planes<T>(data, layout.pitch, group);
      mark = load_streaming(part_at<u32>(data, layout.marks_offset()) + group);
      ACCY_UNROLL
      for (u32 i = 0; i < kGroupSlots; ++i) terms[i] = x[columns[i]];
      if (group + kTileThreads < shape.count) columns = columns_of(group + kTileThreads);
      ACCY_UNROLL
      for (u32 i = 0; i < kGroupSlots; ++i) terms[i] = term_of(values[i], terms[i]);
    }

    const u32 row_ends = row_ends_in(mark);
    T sum = 0;
    ACCY_UNROLL
    for (u32 i = 0; i < kGroupSlots; ++i) sum = (row_ends >> i & 1) != 0 ? 0 : sum + terms[i];
    sum = scan_open_sums({sum, row_ends != 0}, carry, storage[first / kTileThreads % 2]);

    u32 row = shape.first_row + rows_before(mark);
    ACCY_UNROLL
    for (u32 i = 0; i < kGroupSlots; ++i) {
      sum += terms[i];
      if ((row_ends >> i & 1) != 0) {
        y[row++] = sum;
        sum = 0;
      }
    }
  }
  return carry;
}

// A warp for each row.
template <typename T>
ACCY_INLINE void multiply_csr_copy(T* y, const u8* plan, const T* x, u32 rows, u32 nnz, u32 x_extent) {
  const CsrCopy<T> copy(nnz);
  const Offsets<i32> offsets = {part_at<i32>(plan, copy.row_ptr), rows, nnz};
  const Entries<T> entries = {part_at<i32>(plan, copy.cols), part_at<T>(plan, copy.values), x, x_extent};
  for (u32 row = warp_in_grid(); row < rows; row += gridDim.x * (kTileThreads / kWarpSize)) {
    T sum = not_a_number<T>();
    if (offsets.has_sums(row, 1)) {
      const Range range = offsets.range(row);
      sum = 0;
#pragma unroll 1
      for (u32 entry = range.begin + lane_id(); entry < range.end; entry += kWarpSize) sum += entries.term_at(entry);
      sum = warp_reduce(sum);
    }
    if (lane_id() == 0) y[row] = sum;
  }
}

// A block for each tile. `tails` is null where no row is cut.
template <typename T>
__global__ void __launch_bounds__(kTileThreads, resident_blocks(kTileThreads, 896))
    multiply_tiles(T* y, const u8* plan, const T* x, u32 rows, u32 nnz, u32 x_extent, T* tails) {
  follow_previous_kernel();
  // The tile is read before the header has been checked, so that both take one trip to memory.
  const Header header = *part_at<Header>(plan, 0);
  const Tile& tile = part_at<Tile>(plan, kHeaderBytes)[blockIdx.x];
  const TileShape shape = tile.shape;
  const i32 lane_diagonal = tile.diagonals[lane_id()];

  if (header.signature != signature_of<T>(kGpuLayout, rows, nnz, x_extent)) {
    for (u32 row = thread_in_grid(); row < rows; row += gridDim.x * kTileThreads) y[row] = not_a_number<T>();
    return;
  }
  if (header.holds_csr != 0) return multiply_csr_copy(y, plan, x, rows, nnz, x_extent);

  const u8* const data = plan + tile_data_offset<T>(gridDim.x, blockIdx.x, shape.position);
  if (x_extent == 0) x = part_at<T>(plan, 0);  // Even a gap reads some element.
  T tail = 0;
  switch (shape.kind) {
    case TileKind::kDiagonals: multiply_diagonals(y, data, shape, lane_diagonal, x, x_extent); break;
    case TileKind::kNarrowGroups: tail = multiply_groups<u16>(y, data, shape, x); break;
    case TileKind::kWideGroups: tail = multiply_groups<u32>(y, data, shape, x); break;
  }
  if (tails != nullptr && threadIdx.x == 0) tails[blockIdx.x] = tail;
}

// Adds the earlier parts of each cut row. A thread for each tile.
template <typename T>
__global__ void __launch_bounds__(kTileThreads, 4)
    join_tiles(T* y, const u8* plan, u32 rows, u32 nnz, u32 x_extent, const Sums<T, 1>* tails, u32 tiles) {
  follow_previous_kernel();
  const Header header = *part_at<Header>(plan, 0);
  const u32 tile = smaller(thread_in_grid(), tiles - 1);
  const TileShape shape = part_at<Tile>(plan, kHeaderBytes)[tile].shape;
  const bool has_tile = tile == thread_in_grid() && header.holds_csr == 0 &&
                        header.signature == signature_of<T>(kGpuLayout, rows, nnz, x_extent);
  const Range earlier = {has_tile ? shape.first_row_begins_in : tile, tile};
  const T last_part = earlier.size() != 0 ? y[shape.first_row] : 0;
  const T earlier_parts = add_partials(tails, earlier)[0];
  if (earlier.size() != 0) y[shape.first_row] = earlier_parts + last_part;
}

}  // namespace accy::sparse::plan
