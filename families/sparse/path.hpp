// Shares out segments among CPU tasks, each of which takes a span of the merge path. The cuts depend on the matrix and
// the number of tasks alone, so sums do not depend on which thread takes what.
#pragma once

#include <accy/cpu.hpp>
#include <bit>

#include "merge_path.hpp"

namespace accy::sparse {

// How many tasks share `work` entries and rows. It is near a square root: more tasks balance better, and longer ones
// lose less to starting cold.
inline u64 tasks_for(u64 work) {
  constexpr u64 kShortestTask = 8192;
  const u64 rough_root = u64{1} << (std::bit_width(work / 1024) / 2);
  return clamped<u64>(work / kShortestTask, 1, rough_root);
}

// The workspace of `tasks` tasks over segments that each yield `width` sums. A single task needs none.
template <typename A>
struct Shares {
  Shares(cpu::Arena& arena, u64 task_count, u32 sums_per_segment)
      : tasks(task_count > 1 ? task_count : 0),
        width(sums_per_segment),
        ends(arena.take<u32>(tasks)),
        partials(arena.take<A>(u64{2} * tasks * width)) {}

  // A task's sums for the first segment that ends in it, and for the one that goes on after it.
  A* head(u64 task) const { return partials + 2 * task * width; }
  A* tail(u64 task) const { return head(task) + width; }

  u32 tasks;
  u32 width;
  u32* ends;
  A* partials;
};

// Whether a run of segments is well formed and nested.
template <typename I>
bool is_in_order(Offsets<I> offsets, Range run) {
  u32 decreases = 0;
#pragma GCC unroll 4
  for (size_t i = run.begin; i < run.end; ++i) decreases |= offsets.starts[i + 1] < offsets.starts[i] ? ~0u : 0;
  const Range all = {offsets.range(run.begin).begin, offsets.range(run.end - 1).end};
  return decreases == 0 && offsets.is_well_formed(all) && offsets.is_nested(run);
}

// For a run that is not in order.
template <typename I, typename Kernel>
[[gnu::noinline]] void sum_one_by_one(Offsets<I> offsets, Range run, const Kernel& kernel) {
  for (u32 segment = run.begin; segment < run.end; ++segment) {
    if (offsets.has_sums(segment, Kernel::kPitch)) {
      kernel.whole(segment, segment + 1);
    } else {
      kernel.store_nan(segment);
    }
  }
}

// Runs the tasks over the segments, and joins those that were cut.
//
//   Kernel::kPitch                     the entries that add one term to each of a segment's sums
//   kernel.whole(first, last)          sums and stores the segments from `first` up to `last`, which are well formed
//   kernel.part(segment, piece, sums)  sets `sums` from a piece of a segment's entries
//   kernel.store(segment, sums)
//   kernel.store_nan(segment)
template <typename I, typename A, typename Kernel>
void for_shares(const cpu::Context& context, Offsets<I> offsets, const Shares<A>& shares, const Kernel& kernel) {
  if (offsets.segments == 0) return;
  const u32 tasks = shares.tasks;
  u32* const ends = shares.ends;
  if (tasks == 0) {
    const Range all = {0, offsets.segments};
    return is_in_order(offsets, all) ? kernel.whole(all.begin, all.end) : sum_one_by_one(offsets, all, kernel);
  }
  // `ends` holds the first segment that ends in a task, or one of these.
  constexpr u32 kNone = 0xffffffff;
  constexpr u32 kStored = kNone - 1;  // the task has stored it whole
  const auto position = [&](u64 task) -> u32 { return (u64{offsets.segments} + offsets.stored) * task / tasks; };
  context.parallel_for(tasks, [&](u64 task, u32) {
    const Range span = {position(task), position(task + 1)};
    const Range run = {segments_before(offsets, span.begin), segments_before(offsets, span.end)};
    if (run.size() == 0) {
      ends[task] = kNone;
    } else if (is_in_order(offsets, run)) {
      ends[task] = run.begin;
      kernel.part(run.begin, piece_in_span(offsets, run.begin, span), shares.head(task));
      kernel.whole(run.begin + 1, run.end);
    } else {
      ends[task] = kStored;
      sum_one_by_one(offsets, run, kernel);
    }
    kernel.part(smaller(run.end, offsets.segments - 1), piece_in_span(offsets, run.end, span), shares.tail(task));
  });

  for (u32 task = 0; task < tasks; ++task) {
    if (ends[task] == kStored) continue;
    A* const sums = ends[task] != kNone ? shares.head(task) : shares.tail(task);
    if (task > 0) {
      const A* const earlier = shares.tail(task - 1);
      for (u32 i = 0; i < shares.width; ++i) sums[i] += earlier[i];
    }
    if (ends[task] != kNone) kernel.store(ends[task], sums);
  }
}

}  // namespace accy::sparse
