// Sorts the points by bucket. One search then counts each point's neighbours, and leaves its hits on a tape. Once the
// counts are summed, a second search writes the lists. It tests pairs again only where the tape ran out.
#include <accy/cpu.hpp>

#include "../../scan/prefix_sum.hpp"
#include "../cell_sort.hpp"
#include "../permute.hpp"
#include "group_search.hpp"
#include "list_writer.hpp"

namespace accy::spatial {

inline constexpr u32 kPointsPerTask = 1 << 12;
inline constexpr u32 kSlotsPerSearch = 1 << 9;

// Per point. That is enough for about 100 neighbours.
template <u32 Dims>
inline constexpr u32 kTapedWords = Dims == 2 ? 6 : 12;

template <typename T, u32 Dims, bool Periodic>
struct ListWorkspace {
  using Placed = PlacedPoint<T, Dims, Periodic>;
  static_assert(sizeof(Placed) <= kTapedWords<Dims> * sizeof(u64));

  ListWorkspace(cpu::Arena& arena, u64 count, u32 bits)
      : sort(arena, count), tape(arena.take<u64>(count * kTapedWords<Dims>)) {
    for (u32 axis = 0; axis < Dims; ++axis) sorted.coordinates[axis] = arena.take<T>(count + simd::kLanes<T>);
    sorted.numbers = arena.take<i32>(count + simd::kLanes<i32>);
    sorted.tags = Periodic ? arena.take<i32>(count + simd::kLanes<i32>) : sorted.numbers;
    sorted.faces = sort.ids;  // once the sort has read them
    sorted.buckets = sort.sorted_ids;
    sorted.starts = arena.take<u32>((1u << bits) + 1);
  }

  // The tape takes over once the placed points are sorted.
  Placed* placed() const { return reinterpret_cast<Placed*>(tape); }
  Tape tape_of(Run slots, bool is_recorded) const {
    return {tape + u64{slots.begin} * kTapedWords<Dims>, (slots.end - slots.begin) * kTapedWords<Dims>, is_recorded};
  }

  CellSort sort;
  u64* tape;
  SortedPoints<T, Dims> sorted;
};

enum class Placing { kDone, kHomesTooFar, kOutOfRange };

// kHomesTooFar says that some do not fit a tag.
template <typename T, u32 Dims, bool Periodic>
Placing place_points(const cpu::Context& context, const ListWorkspace<T, Dims, Periodic>& workspace,
                     const Space<T, Dims, Periodic>& space, const T* positions, u32 count, TagFormat<Dims> format) {
  bool is_out_of_range = false, is_too_far = false;
  context.parallel_ranges(count, kPointsPerTask, [&, space, format](u64 begin, u64 end, u32) {
    for (u64 point = begin; point < end; ++point) {
      auto& placed = workspace.placed()[point];
      if (!space.place(placed, point_at<T, Dims>(positions + point * Dims), point)) {
        __atomic_store_n(&is_out_of_range, true, __ATOMIC_RELAXED);
      }
      if constexpr (Periodic) {
        if (!format.holds(placed.label.home)) __atomic_store_n(&is_too_far, true, __ATOMIC_RELAXED);
      }
      workspace.sort.ids[point] = placed.cell.bucket;
    }
  });
  return is_out_of_range ? Placing::kOutOfRange : is_too_far ? Placing::kHomesTooFar : Placing::kDone;
}

template <typename T, u32 Dims, bool Periodic>
void sort_points(const cpu::Context& context, const ListWorkspace<T, Dims, Periodic>& workspace, u32 count, u32 buckets,
                 TagFormat<Dims> format) {
  const auto* const placed = workspace.placed();
  const SortedPoints<T, Dims> sorted = workspace.sorted;
  workspace.sort.run(context, sorted.numbers, reinterpret_cast<i32*>(sorted.starts), count, buckets);
  context.parallel_ranges(count, kPointsPerTask, [=](u64 begin, u64 end, u32) {
    walk_slots(placed, sorted.numbers, count, begin, end, [=](u64 slot, u32 point) {
      for (u32 axis = 0; axis < Dims; ++axis) sorted.coordinates[axis][slot] = placed[point].position[axis];
      if constexpr (Periodic) {
        sorted.tags[slot] = format.tag(point, placed[point].label.home);
        sorted.faces[slot] = placed[point].cell.faces;
      }
    });
  });
}

// Leaves each point's count in its offset.
template <typename T, u32 Dims, bool Periodic>
void count_neighbors(i64* offsets, const GroupSearch<T, Dims, Periodic>& search, Run slots, Tape tape) {
  i64 counts[kSlotsPerSearch] = {};
  search.run(slots, tape, [&](Run group, const Image<Dims>&, const Batch& batch, const u64* hits) {
    for (u32 slot = group.begin; slot < group.end; ++slot, hits += batch.words()) {
      for (u32 word = 0; word < batch.words(); ++word) counts[slot - slots.begin] += hwy::PopCount(hits[word]);
    }
  });
  for (u32 slot = slots.begin; slot < slots.end; ++slot) {
    offsets[search.points.numbers[slot]] = counts[slot - slots.begin];
  }
}

template <typename T, u32 Dims, bool Periodic>
void write_neighbors(const Lists lists, TagFormat<Dims> format, const GroupSearch<T, Dims, Periodic>& search, Run slots,
                     Tape tape) {
  constexpr u32 kLookAhead = 8;
  constexpr u32 kPackedHits = 1024;
  const auto& points = search.points;
  struct {
    u64 next, end;
  } entries[kSlotsPerSearch];
  for (u32 slot = slots.begin; slot < slots.end; ++slot) {
    const i64* const bounds = lists.offsets + points.numbers[slot];
    entries[slot - slots.begin] = {smaller<u64>(bounds[0], lists.capacity), smaller<u64>(bounds[1], lists.capacity)};
  }
  u32 fetched = slots.begin;
  search.run(slots, tape, [&](Run group, const Image<Dims>& image, const Batch& batch, const u64* hits) {
    Batch::Column<i32> candidates;
    batch.gather(&candidates, Point<i32*, 1>{points.tags});
    const ListWriter<Dims, Periodic> writer(lists, format, search.space.shift_in_rows(image));

    // Several points' hits are packed before any are written, since a vector that was stored in pieces is slow to load.
    for (u32 slot = group.begin; slot < group.end;) {
      i32 chosen[kPackedHits + Batch::kSize + kMaskBits];
      struct {
        u32 slot, first, size;
      } parts[kLargestGroup];
      u32 part_count = 0;
      for (u32 first = 0; slot < group.end && first < kPackedHits; ++slot, hits += batch.words()) {
        for (; fetched < smaller(slot + kLookAhead, slots.end); ++fetched) {
          writer.prefetch(entries[fetched - slots.begin].next, entries[fetched - slots.begin].end);
        }
        const auto [next, end] = entries[slot - slots.begin];
        const u32 size = smaller<u64>(batch.select(chosen + first, candidates, hits), end - next);
        parts[part_count] = {slot, first, size};
        part_count += size > 0;
        first += size;
      }
      for (u32 i = 0; i < part_count; ++i) {
        const auto [owner, first, size] = parts[i];
        u64& next = entries[owner - slots.begin].next;
        writer.write(next, points.tags[owner], chosen + first, size);
        next += size;
      }
    }
  });
}

// For lists that were written as if every home were the box itself.
template <typename T, u32 Dims>
void add_homes(const cpu::Context& context, const Lists& lists, PlacedPoint<T, Dims, true>* placed,
               const Space<T, Dims, true>& space, const T* positions, u32 count) {
  context.parallel_ranges(count, kPointsPerTask, [&](u64 begin, u64 end, u32) {
    for (u64 point = begin; point < end; ++point) {
      space.place(placed[point], point_at<T, Dims>(positions + point * Dims), point);
    }
  });
  context.parallel_ranges(count, kSlotsPerSearch, [&](u64 begin, u64 end, u32) {
    for (u64 point = begin; point < end; ++point) {
      const u64 last = smaller<u64>(lists.offsets[point + 1], lists.capacity);
      for (u64 entry = lists.offsets[point]; entry < last; ++entry) {
        const Point<i32, 3> apart = placed[point].label.home - placed[lists.neighbors[entry]].label.home;
        for (u32 axis = 0; axis < Dims; ++axis) lists.shifts[entry * Dims + axis] += apart[axis];
      }
    }
  });
}

template <typename T, u32 Dims, bool Periodic>
void neighbor_list(const cpu::Context& context, i64* offsets, i32* neighbors, i32* shifts, const T* positions,
                   const T* box, u32 count, u64 capacity, T radius, u32 periodic_axes, bool half, u32 bits,
                   const ListWorkspace<T, Dims, Periodic>& workspace) {
  const GroupSearch<T, Dims, Periodic> search{{box, periodic_axes, radius, bits}, workspace.sorted, radius, half};
  const u32 point_bits = sort::bit_width(count);
  TagFormat<Dims> format{point_bits, (32 - point_bits) / Dims};
  const Placing placing = place_points(context, workspace, search.space, positions, count, format);
  if (!search.space.is_valid() || placing == Placing::kOutOfRange) {
    for (u64 point = 0; point <= count; ++point) offsets[point] = -1;
    return;
  }
  offsets[count] = 0;
  if (count == 0) return;
  if (placing == Placing::kHomesTooFar) format.home_bits = 0;
  sort_points(context, workspace, count, search.space.grid().buckets(), format);

  context.parallel_ranges(count, kSlotsPerSearch, [&](u32 begin, u32 end, u32) {
    count_neighbors(offsets, search, {begin, end}, workspace.tape_of({begin, end}, false));
  });
  scan::prefix_sum<true, i64, i64>(context, offsets, offsets, u64{count} + 1);
  if (capacity == 0) return;

  const Lists lists{offsets, neighbors, shifts, capacity};
  context.parallel_ranges(count, kSlotsPerSearch, [&](u32 begin, u32 end, u32) {
    write_neighbors(lists, format, search, {begin, end}, workspace.tape_of({begin, end}, true));
  });
  if constexpr (Periodic) {
    if (placing == Placing::kHomesTooFar) add_homes(context, lists, workspace.placed(), search.space, positions, count);
  }
}

}  // namespace accy::spatial
