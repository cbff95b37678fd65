// A warp's search for the neighbours of consecutive slots, whose lanes read nearly the same quads.
#pragma once

#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "sizes.hpp"

namespace accy::spatial {

// The points in bucket order.
template <typename T, u32 Dims, bool Periodic>
struct SortedPoints {
  const Space<T, Dims, Periodic>* space;
  const u32* starts;
  const Quad<T, Dims>* quads;
  const Cell* cells;
  u32 count;
};

// The 2^bits consecutive threads that search for one point. Each takes a share of every run. Only a job with too few
// points to fill the GPU has more than one.
struct Team {
  ACCY_INLINE u32 size() const { return 1u << bits; }
  ACCY_INLINE u32 slot() const { return thread >> bits; }
  ACCY_INLINE u32 member() const { return thread & (size() - 1); }
  ACCY_INLINE u32 first_slot_of_warp() const { return (thread - lane_id()) >> bits; }

  ACCY_INLINE Run share_of(Run run) const {
    if (bits == 0) return run;
    const u32 first = run.begin / kQuadSize * kQuadSize;
    const u32 length = (((run.end - first) / kQuadSize >> bits) + 1) * kQuadSize;
    const u32 begin = first + member() * length;
    return {clamped(begin, run.begin, run.end), smaller(begin + length, run.end)};
  }

  // The sum over this member and those below.
  ACCY_INLINE u64 scan(u64 value) const {
    for (u32 distance = 1; distance < size(); distance *= 2) {
      const u64 below = __shfl_up_sync(kFullWarp, value, distance);
      if (member() >= distance) value += below;
    }
    return value;
  }

  u32 thread;
  u32 bits;
};

// The whole warp makes each call. The search goes in steps, of which each gives every lane a mask of the hits among up
// to 32 consecutive slots.
template <typename T, u32 Dims, bool Periodic>
class WarpSearch {
 public:
  // A team past the last slot finds nothing.
  ACCY_INLINE WarpSearch(const SortedPoints<T, Dims, Periodic>& points, Team team, T radius, bool half)
      : points_(points), team_(team), radius_(radius), half_(half), cell_(points.cells[own_slot()]) {}

  // The slot that bit 0 of a step's mask stands for.
  ACCY_INLINE static u32 first_slot(Run slots) { return slots.begin / kQuadSize * kQuadSize; }

  template <typename Visit>
  ACCY_INLINE void for_each_image(Visit visit) const {
    const Faces faces = Periodic ? warp_reduce(cell_.faces, [](Faces a, Faces b) { return a | b; }) : 0;
    points_.space->for_each_image(faces, half_, visit);
  }

  // Calls visit(slots).
  template <typename Visit>
  ACCY_INLINE void for_each_step(const Image<Dims>& image, Visit visit) const {
    const auto grid = points_.space->grid();
    const bool takes_part = team_.slot() < points_.count && image.is_behind(cell_.faces);
    u32 least_slot = half_ && image.is_own() ? team_.slot() : 0;  // of the first run
    image.for_each_row(grid, half_, [&](u32 offset, u32 width) {
      Row row{grid.wrap(cell_.bucket + offset), takes_part ? width : 0};
      for (Run left{0, 0};;) {
        while (left.begin == left.end && row.width > 0) {
          const Run run = row.take_run(points_.starts, grid.buckets());
          left = team_.share_of({larger(run.begin, least_slot), run.end});
          least_slot = 0;
        }
        if (!__any_sync(kFullWarp, left.begin < left.end)) break;
        const Run slots{left.begin, smaller(first_slot(left) + 32, left.end)};
        visit(slots);
        left.begin = slots.end;
      }
    });
  }

  // What an image's tests share. A caller that seldom tests saves registers by asking each time.
  struct Probe {
    Point<T, Dims> position;
    Point<T, Dims> translation;
    bool is_own_image;
  };

  ACCY_INLINE Probe probe(const Image<Dims>& image) const {
    return {points_.quads[own_slot() / kQuadSize][own_slot() % kQuadSize], points_.space->translation(image),
            image.is_own()};
  }

  ACCY_INLINE u32 test(const Probe& probe, Run slots) const {
    if (slots.begin == slots.end) return 0;
    const u32 first = first_slot(slots);
    u32 wanted = ~0u >> (first + 32 - slots.end) & ~0u << (slots.begin - first);
    if (Periodic && !probe.is_own_image) return test<true>(probe, first, slots.end - first) & wanted;
    if (team_.slot() - first < 32) wanted &= ~(1u << (team_.slot() - first));
    return test<false>(probe, first, slots.end - first) & wanted;
  }

 private:
  ACCY_INLINE u32 own_slot() const { return smaller(team_.slot(), points_.count - 1); }

  template <bool Translated>
  ACCY_INLINE u32 test(const Probe& probe, u32 first, u32 size) const {
    const Quad<T, Dims>* next = points_.quads + first / kQuadSize;
    u32 hits = 0;
#pragma unroll 1
    for (u32 at = 0; at < size; at += kQuadSize) {
      const Quad<T, Dims> quad = *next++;
      u32 some = 0;
      ACCY_UNROLL
      for (u32 i = 0; i < kQuadSize; ++i) {
        if (is_near<Translated>(probe.position, quad[i], probe.translation, square(radius_))) some |= 1u << i;
      }
      hits |= some << at;
    }
    return hits;
  }

  SortedPoints<T, Dims, Periodic> points_;
  Team team_;
  T radius_;
  bool half_;
  Cell cell_;
};

}  // namespace accy::spatial
