// Sorts the points by bucket, then takes them in groups of consecutive slots, one point per lane. The group's
// candidates are a few runs of slots, and each candidate is tested against the whole group at once.
#include <accy/cpu.hpp>
#include <accy/simd.hpp>

#include "../../sort/radix_pairs.hpp"
#include "../distance.hpp"
#include "../permute.hpp"
#include "../search.hpp"
#include "counts.hpp"

namespace accy::spatial {

constexpr u32 kColumns = 4;  // Narrow columns trim the ends of the runs.
constexpr u32 kGroup = larger(simd::kLanes<float>, 8u);
constexpr u32 kLookAhead = 32;
constexpr u32 kNoBucket = 0x7fffffff;

using CpuGrid = PlaneGrid<kColumns>;

// The points by bucket. The arrays may be read a little past the last slot.
struct SortedPoints {
  const u32* keys;
  const float* x;
  const float* y;
};

// The first slot from `slot` on whose key is not below `target`. It is seldom far.
ACCY_INLINE u32 advance(const u32* keys, u32 slot, i32 target) {
  const simd::Tag<i32> integers;
  for (;;) {
    u32 below = 0;
    for (u32 i = 0; i < kLookAhead; i += simd::kLanes<i32>) {
      const auto next = hn::LoadU(integers, reinterpret_cast<const i32*>(keys) + slot + i);
      below += hn::CountTrue(integers, hn::Lt(next, hn::Set(integers, target)));
    }
    slot += below;
    if (below < kLookAhead) return slot;
  }
}

// The slots whose buckets lie within reach of a group's, after a shift. It only moves forward.
struct Window {
  i64 shift;
  u32 begin;
  u32 end;

  i32 first_bucket(u32 key) const { return clamped<i64>(key + shift - kColumns, 0, kNoBucket); }
  i32 end_bucket(u32 key) const { return clamped<i64>(key + shift + kColumns + 1, 0, kNoBucket); }
};

// Adds to each of a group's points the candidates in [begin, end) that are near it.
ACCY_INLINE void test_run(i32 (&near)[kGroup], const SortedPoints& points, u32 group, u32 begin, u32 end,
                          float radius) {
  if constexpr (simd::kLanes<float> == 1) {
    // Where Highway has no vectors, the compiler finds its own in the inner loop.
    for (u64 slot = begin; slot < end; ++slot) {
#pragma GCC unroll 2
      for (u64 lane = 0; lane < kGroup; ++lane) {
        near[lane] +=
            within(points.x[group + lane], points.y[group + lane], points.x[slot], points.y[slot], square(radius));
      }
    }
    return;
  }
  const simd::Tag<float> floats;
  const simd::Tag<i32> integers;
  const auto limit = hn::Set(floats, square(radius));
  for (u32 lane = 0; lane < kGroup; lane += simd::kLanes<float>) {
    const auto own_x = hn::LoadU(floats, points.x + group + lane);
    const auto own_y = hn::LoadU(floats, points.y + group + lane);
    auto sums = hn::LoadU(integers, near + lane);
    for (u64 slot = begin; slot < end; ++slot) {
      const auto hits = within(own_x, own_y, hn::Set(floats, points.x[slot]), hn::Set(floats, points.y[slot]), limit);
      sums = hn::Sub(sums, hn::VecFromMask(integers, hn::RebindMask(integers, hits)));
    }
    hn::StoreU(sums, integers, near + lane);
  }
}

// Writes whole groups of `counts`, in slot order.
inline void count_slots(i32* counts, SortedPoints points, u32 count, u32 begin, u32 end, const CpuGrid& grid,
                        float radius) {
  // The rows below, at and above the group, and their images across the table's ends, in ascending order. Usually only
  // three of them meet the table.
  constexpr u32 kShifts = 7;
  const i64 size = grid.buckets();
  const i64 step = grid.step(1);
  const i64 shifts[kShifts] = {-size, step - size, -step, 0, step, size - step, size};
  Window windows[kShifts];
  u32 first_buckets[kShifts] = {};
  u32 window_count = 0;
  for (const i64 shift : shifts) {
    const Window window{shift, 0, 0};
    if (window.first_bucket(points.keys[begin]) >= size || window.end_bucket(points.keys[end - 1]) == 0) continue;
    first_buckets[window_count] = window.first_bucket(points.keys[begin]);
    windows[window_count++] = window;
  }
  u32 first_slots[kShifts];
  lower_bounds(first_slots, first_buckets, points.keys, 0, count);
  for (u32 i = 0; i < window_count; ++i) windows[i].begin = windows[i].end = first_slots[i];

  for (u32 group = begin; group < end; group += kGroup) {
    const u32 last = smaller(group + kGroup, end) - 1;
    for (u32 i = 0; i < window_count; ++i) {
      Window& window = windows[i];
      window.begin = advance(points.keys, window.begin, window.first_bucket(points.keys[group]));
      window.end = advance(points.keys, window.end, window.end_bucket(points.keys[last]));
    }
    i32 near[kGroup] = {};
    u32 tested = 0;  // The windows of a group that spans many buckets overlap.
    for (u32 i = 0; i < window_count; ++i) {
      test_run(near, points, group, larger(windows[i].begin, tested), windows[i].end, radius);
      tested = windows[i].end;
    }
    for (u64 lane = 0; lane < kGroup; ++lane) counts[group + lane] = without_itself(near[lane]);
  }
}

// The compiler vectorizes this loop, given -fno-trapping-math.
inline void find_buckets(u32* __restrict keys, const float* x, const float* y, u64 begin, u64 end, CpuGrid grid) {
  for (u64 point = begin; point < end; ++point) keys[point] = grid.bucket({x[point], y[point]}, point);
}

// What is read or written in groups has room for kLookAhead more points.
struct NeighborWorkspace {
  static_assert(kGroup <= kLookAhead);

  NeighborWorkspace(cpu::Arena& arena, u64 count)
      : keys(arena.take<u32>(count + kLookAhead)),
        sorted_keys(arena.take<u32>(count + kLookAhead)),
        order(arena.take<i32>(count)),
        sorting(arena, count + kLookAhead) {}

  u32* keys;
  u32* sorted_keys;
  i32* order;
  sort::Workspace sorting;
};

inline void neighbor_count(const cpu::Context& context, i32* neighbors, const float* x, const float* y, u32 count,
                           float radius, const NeighborWorkspace& workspace) {
  constexpr u64 kKeysPerTask = 1 << 14;
  constexpr u64 kQueriesPerTask = 1 << 10;
  if (count == 0) return;
  u32 *const keys = workspace.keys, *const sorted_keys = workspace.sorted_keys;
  i32* const order = workspace.order;
  // No table is stored, so buckets cost only bits to sort.
  const u32 bits = smaller(sort::bit_width(larger(count, 32u) * u64{kColumns} - 1), 30u);
  const CpuGrid grid(radius, bits);

  context.parallel_ranges(count, kKeysPerTask,
                          [&](u64 begin, u64 end, u32) { find_buckets(keys, x, y, begin, end, grid); });
  sort::radix_pairs(context, sorted_keys, order, keys, nullptr, count, bits, workspace.sorting);
  for (u32 i = 0; i < kLookAhead; ++i) sorted_keys[count + i] = kNoBucket;

  // The sort is done with its pairs and its input, so they now hold the coordinates and the counts.
  float* const sorted_x = reinterpret_cast<float*>(workspace.sorting.pairs);
  float* const sorted_y = sorted_x + count;
  i32* const counts = reinterpret_cast<i32*>(keys);
  gather_positions(context, sorted_x, sorted_y, x, y, order, count);
  context.parallel_ranges(count, kQueriesPerTask, [&](u64 begin, u64 end, u32) {
    count_slots(counts, {sorted_keys, sorted_x, sorted_y}, count, begin, end, grid, radius);
  });
  scatter_counts(context, neighbors, counts, order, count);
}

}  // namespace accy::spatial
