#include <accy/cpu.hpp>
#include <accy/simd.hpp>

#include "../distance.hpp"
#include "../grid.hpp"
#include "../permute.hpp"

namespace accy::spatial {

// The listed points in slot order, so that a run is contiguous. A whole vector may be read from any slot.
struct Slots {
  Slots(cpu::Arena& arena, u64 count)
      : x(arena.take<float>(count + simd::kLanes<float>)),
        y(arena.take<float>(count + simd::kLanes<float>)),
        point(arena.take<i32>(count + simd::kLanes<i32>)),
        neighbors(arena.take<i32>(count)) {}

  float* x;
  float* y;
  i32* point;
  i32* neighbors;
};

template <typename Offset>
ACCY_INLINE i32 count_around(i32 point, float x, float y, Neighborhood around, const Slots& slots,
                             const CellSlots<Offset>& cells, float radius) {
  const simd::Tag<float> floats;
  const simd::Tag<i32> integers;
  const auto own_x = hn::Set(floats, x);
  const auto own_y = hn::Set(floats, y);
  const auto own_point = hn::Set(integers, point);
  const auto limit = hn::Set(floats, square(radius));
  size_t found = 0;
  for (u32 row = 0; row < around.rows; ++row) {
    const auto [begin, end] = cells.of_row(around, row);
    for (u32 slot = begin; slot < end; slot += simd::kLanes<float>) {
      const auto near =
          within(own_x, own_y, hn::LoadU(floats, slots.x + slot), hn::LoadU(floats, slots.y + slot), limit);
      const auto in_run = hn::Lt(hn::Iota(integers, 0), hn::Set(integers, end - slot));
      const auto other = hn::AndNot(hn::Eq(hn::LoadU(integers, slots.point + slot), own_point), in_run);
      found += hn::CountTrue(integers, hn::And(hn::RebindMask(integers, near), other));
    }
  }
  return static_cast<i32>(found);
}

// Finds the neighbourhoods of a batch first, in a loop that the compiler vectorizes, given -fno-trapping-math.
template <typename Offset>
void count_listed(u64 begin, u64 end, const Slots slots, const CellSlots<Offset> cells, float radius) {
  constexpr u64 kBatch = 128;
  const float reach = reach_of(radius);
  u32 first_cells[kBatch], widths[kBatch], rows[kBatch];
  for (; begin < end; begin += kBatch) {
    const u64 size = smaller(kBatch, end - begin);
    for (u64 i = 0; i < size; ++i) {
      const Neighborhood around = cells.grid.around(slots.x[begin + i], slots.y[begin + i], reach);
      first_cells[i] = around.first_cell;
      widths[i] = around.width;
      rows[i] = around.rows;
    }
    for (u64 i = 0, slot = begin; i < size; ++i, ++slot) {
      slots.neighbors[slot] = count_around(slots.point[slot], slots.x[slot], slots.y[slot],
                                           {first_cells[i], widths[i], rows[i]}, slots, cells, radius);
    }
  }
}

// Visits the points in slot order, where each reads nearly the same runs as the one before. A malformed list may leave
// a point out, which the last pass makes up for.
template <typename Offset>
void grid_neighbor_count(const cpu::Context& context, i32* neighbors, const float* x, const float* y,
                         const i32* sorted_indices, const Offset* offsets, u32 count, float origin_x, float origin_y,
                         float inv_cell_size, u32 dims_x, u32 dims_y, u32 stride, float radius, const Slots& slots) {
  constexpr u64 kFillsPerTask = 1 << 16;
  constexpr u64 kQueriesPerTask = 1 << 10;
  constexpr i32 kPending = -1;
  const CellSlots<Offset> cells{{origin_x, origin_y, inv_cell_size, dims_x, dims_y}, offsets, stride, count};

  context.parallel_ranges(count, kFillsPerTask, [=](u64 begin, u64 end, u32) {
    for (u64 i = begin; i < end; ++i) slots.point[i] = sorted_indices[i];
    for (u64 i = begin; i < end; ++i) neighbors[i] = kPending;
  });
  gather_positions(context, slots.x, slots.y, x, y, sorted_indices, count);
  context.parallel_ranges(count, kQueriesPerTask,
                          [=](u64 begin, u64 end, u32) { count_listed(begin, end, slots, cells, radius); });
  scatter_counts(context, neighbors, slots.neighbors, sorted_indices, count);
  context.parallel_ranges(count, kFillsPerTask, [=](u64 begin, u64 end, u32) {
    for (u64 point = begin; point < end; ++point) {
      if (neighbors[point] != kPending) continue;
      const Neighborhood around = cells.grid.around(x[point], y[point], reach_of(radius));
      neighbors[point] = count_around(point, x[point], y[point], around, slots, cells, radius);
    }
  });
}

}  // namespace accy::spatial
