// Threads take the points in slot order, so the lanes of a warp need nearly the same candidates, and gather them once.
// A malformed list may leave a point out, so each thread also looks for the point of its own number.
#include <accy/block.cuh>
#include <accy/memory.cuh>

#include "../distance.hpp"
#include "../grid.hpp"
#include "../search.hpp"

namespace accy::spatial {

// A warp's copy of some consecutive slots.
struct Window {
  static constexpr u32 kSize = 3 * kWarpSize;
  Packet<float, 2> positions[kSize];
  u32 points[kSize];
};

template <typename Offset>
struct ListedPoints {
  static constexpr u32 kNone = 0xffffffff;

  CellSlots<Offset> cells;
  const float* x;
  const float* y;
  const u32* listed;

  // Whether the point stands in its own cell. A sound list ascends there, so the search usually lands on it.
  ACCY_INLINE bool lists(u32 point) const {
    const u32 cell = cells.grid.cell(x[point], y[point]);
    const Run run = cells.of_cells(cell, cell + 1);
    u32 found[1];
    lower_bounds(found, {point}, listed, run.begin, run.end);
    if (found[0] < run.end && listed[found[0]] == point) return true;
    u32 slot = run.begin;
    while (slot < run.end && listed[slot] != point) ++slot;
    return slot < run.end;
  }

  // A point out of range gets NaN, which is near nothing.
  ACCY_INLINE Packet<float, 2> position(u32 point) const {
    const float nan = bits_as<float>(kNone);
    return {{point < cells.count ? x[point] : nan, point < cells.count ? y[point] : nan}};
  }

  ACCY_INLINE void load(Window& window, Run slots) const {
    constexpr u32 kRounds = Window::kSize / kWarpSize;
    u32 points[kRounds];
    ACCY_UNROLL
    for (u32 round = 0; round < kRounds; ++round) {
      const u32 slot = slots.begin + round * kWarpSize + lane_id();
      points[round] = slot < slots.end ? listed[slot] : kNone;
    }
    ACCY_UNROLL
    for (u32 round = 0; round < kRounds; ++round) {
      window.points[round * kWarpSize + lane_id()] = points[round];
      window.positions[round * kWarpSize + lane_id()] = position(points[round]);
    }
  }

  // The whole warp makes the call. A point out of range has no neighbours.
  ACCY_INLINE u32 count_around(u32 point, float radius, Window& window) const {
    const Packet<float, 2> own = position(point);
    const float limit = square(radius);
    const Neighborhood near = cells.grid.around(own[0], own[1], reach_of(radius));
    const u32 rows = point < cells.count ? near.rows : 0;
    u32 found = 0;
    for (u32 row = 0; __any_sync(kFullWarp, row < rows); ++row) {
      Run left = row < rows ? cells.of_row(near, row) : Run{0, 0};
      const u32 last = warp_reduce(left.end, Max{});
      // Each window starts at the lowest slot that some lane still needs.
      for (u32 first; (first = warp_reduce(left.begin < left.end ? left.begin : kNone, Min{})) != kNone;) {
        load(window, {first, last});
        __syncwarp();
        const u32 end = clamped(first + Window::kSize, left.begin, left.end);
#pragma unroll 2
        for (u32 at = left.begin - first; at != end - first; ++at) {
          const Packet<float, 2> other = window.positions[at];
          const bool is_other = window.points[at] != point;
          if (within(own[0], own[1], other[0], other[1], limit) && is_other) ++found;
        }
        left.begin = end;
        __syncwarp();
      }
    }
    return found;
  }
};

template <typename Offset, u32 Threads>
__global__ void __launch_bounds__(Threads, resident_blocks(Threads, 1280))
    count_listed_neighbors(i32* neighbors, const float* x, const float* y, const i32* sorted_indices,
                           const Offset* offsets, u32 count, float origin_x, float origin_y, float inv_cell_size,
                           u32 dims_x, u32 dims_y, u32 stride, float radius) {
  follow_previous_kernel();
  __shared__ Window windows[Threads / kWarpSize];
  const CellSlots<Offset> cells{{origin_x, origin_y, inv_cell_size, dims_x, dims_y}, offsets, stride, count};
  const ListedPoints<Offset> points{cells, x, y, reinterpret_cast<const u32*>(sorted_indices)};
  const u32 index = blockIdx.x * Threads + threadIdx.x;
  u32 point = index < count ? points.listed[index] : points.kNone;
  u32 left_out = index < count && !points.lists(index) ? index : points.kNone;
  while (__any_sync(kFullWarp, point < count || left_out < count)) {
    const u32 found = points.count_around(point, radius, windows[warp_id()]);
    // Several threads may have the same point, and then the same count.
    if (point < count) store_relaxed(reinterpret_cast<u32*>(neighbors) + point, found);
    point = left_out;
    left_out = points.kNone;
  }
}

}  // namespace accy::spatial
