// Shares out segments among CPU tasks. The merge path lists the stored entries in order, with one more item where each
// segment ends, so equal spans of it are equal work whether segments are giant or empty.
#pragma once

#include <accy/cpu.hpp>

#include "rules.hpp"

namespace accy::sparse {

// A task's work. It ends the segments from `first` up to `last`, and holds the start of `last`.
struct Share {
  u32 first;
  u32 last;
  Range entries;

  // The share's part of a segment's range.
  Range clip(Range range) const {
    const u32 end = clamped(range.end, entries.begin, entries.end);
    return {clamped(range.begin, entries.begin, end), end};
  }
};

// The cuts depend on the matrix and the number of tasks alone, so sums do not depend on which thread takes what.
class Path {
 public:
  Path(Offsets offsets, u32 tasks) : offsets_(offsets), tasks_(tasks) {}

  Share share(u32 task) const {
    const Cut begin = cut(task);
    const Cut end = cut(task + 1);
    return {begin.segment, larger(begin.segment, end.segment), {begin.entry, larger(begin.entry, end.entry)}};
  }

 private:
  struct Cut {
    u32 segment;
    u32 entry;
  };

  Cut cut(u32 task) const {
    if (task == 0) return {0, 0};
    if (task == tasks_) return {offsets_.segments, offsets_.stored};
    const u32 position = (u64{offsets_.segments} + offsets_.stored) * task / tasks_;
    u32 low = 0;
    for (u32 high = smaller(offsets_.segments, position); low < high;) {
      const u32 middle = low + (high - low) / 2;
      if (offsets_[middle + 1] + middle < position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return {low, smaller(position - low, offsets_.stored)};
  }

  Offsets offsets_;
  u32 tasks_;
};

inline bool ever_decrease(Offsets offsets) {
  u32 decreases = 0;
  for (size_t i = 0; i < offsets.segments; ++i) decreases |= offsets.starts[i + 1] < offsets.starts[i];
  return decreases != 0;
}

// Runs `tasks` tasks over the segments, each of which yields `width` sums, and joins those that were cut.
//
//   kernel.whole(first, last)          sums and stores the segments from `first` up to `last`
//   kernel.part(segment, piece, sums)  sets `sums` from a piece of a segment's entries
//   kernel.store(segment, sums)
//
// With more than one task, `ends` has the shape [tasks] and `partials` [tasks, 2, width]. `any_order` asks for the
// right sums even from offsets that decrease, and costs a pass over them.
template <typename A, typename Kernel>
void for_shares(const cpu::Context& context, Offsets offsets, bool any_order, u32 width, u32 tasks, u32* ends,
                A* partials, const Kernel& kernel) {
  if (any_order && ever_decrease(offsets)) {
    for (u32 segment = 0; segment < offsets.segments; ++segment) kernel.whole(segment, segment + 1);
    return;
  }
  if (tasks <= 1) return kernel.whole(0, offsets.segments);
  constexpr u32 kNone = 0xffffffff;
  const Path path(offsets, tasks);
  const auto head = [&](u64 task) { return partials + 2 * task * width; };
  const auto tail = [&](u64 task) { return head(task) + width; };
  context.parallel_for(tasks, [&](u64 task, u32) {
    const Share share = path.share(task);
    ends[task] = share.first < share.last ? share.first : kNone;
    if (share.first < share.last) {
      kernel.part(share.first, share.clip(offsets.range(share.first)), head(task));
      kernel.whole(share.first + 1, share.last);
    }
    const u32 last = smaller(share.last, offsets.segments - 1);
    kernel.part(last, last == share.last ? share.clip(offsets.range(last)) : Range{0, 0}, tail(task));
  });

  for (u32 task = 0; task < tasks; ++task) {
    A* const sums = ends[task] != kNone ? head(task) : tail(task);
    if (task > 0) {
      const A* const earlier = tail(task - 1);
      for (u32 i = 0; i < width; ++i) sums[i] += earlier[i];
    }
    if (ends[task] != kNone) kernel.store(ends[task], sums);
  }
}

}  // namespace accy::sparse
