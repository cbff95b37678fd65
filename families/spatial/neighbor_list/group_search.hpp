// The CPU's search for the neighbours of some consecutive slots. It takes them in groups that share their candidates.
#pragma once

#include "screen.hpp"
#include "space.hpp"

namespace accy::spatial {

// The points in bucket order. Coordinates and tags may be read for a vector past the last slot.
template <typename T, u32 Dims>
struct SortedPoints {
  Point<T*, Dims> coordinates;
  i32* numbers;
  i32* tags;
  Faces* faces;
  u32* buckets;
  u32* starts;
};

// Room for the hits of a search, so that a second search of the same slots need not test pairs again.
struct Tape {
  // Null once it has run out.
  u64* take(size_t words) {
    if (words > left) return nullptr;
    left -= words;
    return (next += words) - words;
  }

  u64* next;
  size_t left;
  bool is_recorded;
};

inline constexpr u32 kLargestGroup = 32;  // a bit for each in a u32

template <typename T, u32 Dims, bool Periodic>
struct GroupSearch {
  // Calls visit(group, image, batch, hits), where `hits` has batch.words() words for each of the group's points.
  template <typename Visit>
  ACCY_INLINE void run(Run slots, Tape tape, Visit visit) const {
    u64 untaped[kLargestGroup * Batch::kSize / 64];
    for (Run group{slots.begin, slots.begin}; group.end < slots.end;) {
      group = group_from(group.end, slots.end);
      Faces faces = 0;
      if constexpr (Periodic) {
        for (u32 slot = group.begin; slot < group.end; ++slot) faces |= points.faces[slot];
      }
      space.for_each_image(faces, half, [&](const Image<Dims>& image) {
        for_each_batch(group, image, [&](const Batch& batch) {
          u64* const taped = tape.take(batch.words() * (group.end - group.begin));
          u64* const hits = taped != nullptr ? taped : untaped;
          if (taped == nullptr || !tape.is_recorded) test(hits, group, image, batch);
          visit(group, image, batch, hits);
        });
      });
    }
  }

  // A bucket's points, and those of the next buckets while they are few. Each bucket adds to everyone's candidates.
  Run group_from(u32 begin, u32 limit) const {
    constexpr u32 kFewPoints = 12;
    constexpr u32 kMostBuckets = kLeastRowGap - 2;  // or rows would overlap
    const u32 bucket = points.buckets[begin];
    const u32 after_few =
        begin + kFewPoints < limit ? points.buckets[begin + kFewPoints] : points.buckets[limit - 1] + 1;
    const u32 end = points.starts[clamped(after_few, bucket + 1, bucket + kMostBuckets)];
    return {begin, smaller(end, smaller(begin + kLargestGroup, limit))};
  }

  template <typename Visit>
  ACCY_INLINE void for_each_batch(Run group, const Image<Dims>& image, Visit visit) const {
    const u32 first = points.buckets[group.begin];
    const u32 more = points.buckets[group.end - 1] - first;
    Run runs[Batch::kMostRuns];
    u32 run_count = 0;
    image.for_each_row(space.grid(), half, [&](u32 offset, u32 width) {
      for (Row row{space.grid().wrap(first + offset), width + more}; row.width > 0;) {
        runs[run_count] = row.take_run(points.starts, space.grid().buckets());
        run_count += runs[run_count].begin < runs[run_count].end;
      }
    });
    if (half && image.is_own()) runs[0].begin = group.begin;
    for (u32 next = 0; next < run_count;) {
      Batch batch;
      while (next < run_count && batch.take(runs[next])) ++next;
      visit(batch);
    }
  }

  [[gnu::noinline]] void test(u64* hits, Run group, const Image<Dims>& image, const Batch& batch) const {
    Batch::Column<T> candidates[Dims];
    batch.gather(candidates, points.coordinates);
    const Point<T, Dims> translation = space.translation(image);
    const u32 words = batch.words();
    const u32 members = group.end - group.begin;
    for (u32 member = 0; member < members; ++member) hits[member * words + words - 1] = 0;
    u32 unsettled = ~0u >> (kLargestGroup - members);
    if constexpr (same_type<T, double>) {
      if (Screen<Dims>::suits(members, batch, radius)) {
        const Screen<Dims> screen(candidates, batch.size(), position_of(group.begin), translation, radius);
        for (u32 member = 0; member < members; ++member)
          unsettled ^= u32{screen.find_near(hits + member * words, position_of(group.begin + member))} << member;
      }
    }
    for (; unsettled != 0; unsettled &= unsettled - 1) {
      const u32 member = __builtin_ctz(unsettled);
      if (Periodic && !image.is_own()) {
        find_near<true>(hits + member * words, group.begin + member, translation, candidates, batch.size());
      } else {
        find_near<false>(hits + member * words, group.begin + member, translation, candidates, batch.size());
      }
    }
    if (!image.is_own()) return;
    // A half list's batch starts with the group, so all that lies behind a point is in its first word.
    batch.find(group, [&](u32 slot, u32 itself) {
      const u64 bit = u64{1} << itself % 64;
      hits[(slot - group.begin) * words + itself / 64] &= half ? 0 - 2 * bit : ~bit;
    });
  }

  ACCY_INLINE Point<T, Dims> position_of(u32 slot) const {
    Point<T, Dims> position;
    for (u32 axis = 0; axis < Dims; ++axis) position[axis] = points.coordinates[axis][slot];
    return position;
  }

  template <bool Translated>
  ACCY_INLINE void find_near(u64* hits, u32 slot, const Point<T, Dims>& translation, const Batch::Column<T>* candidates,
                             size_t size) const {
    constexpr simd::Tag<T> d;
    const Point<T, Dims> position = position_of(slot);
    Point<simd::Vec<T>, Dims> own, moved;
    for (u32 axis = 0; axis < Dims; ++axis) {
      own[axis] = hn::Set(d, position[axis]);
      moved[axis] = hn::Set(d, translation[axis]);
    }
    const auto limit = hn::Set(d, square(radius));
    auto* masks = reinterpret_cast<HitMask*>(hits);
    for (size_t first = 0; first < size; first += kMaskBits) {
      store_hits<T>(masks++, [&](u32 lane) {
        Point<simd::Vec<T>, Dims> other;
        for (u32 axis = 0; axis < Dims; ++axis) other[axis] = hn::Load(d, candidates[axis].values + first + lane);
        return is_near<Translated>(own, other, moved, limit);
      });
    }
  }

  Space<T, Dims, Periodic> space;
  SortedPoints<T, Dims> points;
  T radius;
  bool half;
};

}  // namespace accy::spatial
