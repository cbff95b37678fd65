// Threads add to y without atomics. While the entries come sorted by row, each task has rows of its own. What is left
// goes to a copy of y per task.
#include "../path.hpp"
#include "../row_sums.hpp"

namespace accy::sparse {

template <typename I>
bool all_within(const I* indices, u32 count, Range range) {
  constexpr simd::Tag<u32> d;
  const auto offsets = [&](size_t i) { return hn::Sub(load_indices(d, indices + i), hn::Set(d, range.begin)); };
  u32 largest = 0;
  if (hn::Lanes(d) > 1 && count >= 2 * hn::Lanes(d)) {
    auto low = offsets(count - 2 * hn::Lanes(d));
    auto high = offsets(count - hn::Lanes(d));
    for (size_t i = 0; i + 2 * hn::Lanes(d) < count; i += 2 * hn::Lanes(d)) {
      low = hn::Max(low, offsets(i));
      high = hn::Max(high, offsets(i + hn::Lanes(d)));
    }
    largest = hn::GetLane(hn::MaxOfLanes(d, hn::Max(low, high)));
  } else {
    for (size_t i = 0; i < count; ++i) largest = larger(largest, to_u32(indices[i]) - range.begin);
  }
  return largest < range.size();
}

template <typename T, typename I>
struct Coo {
  using A = Accumulator<T>;

  const I* row_indices;
  Entries<T, I> entries;
  u32 rows;
  u32 nnz;

  // Calls add(row, sum) for the runs of each block in turn, as long as a block's columns are in range and its rows lie
  // in `allowed`. Returns where it stopped.
  template <typename Add>
  [[gnu::noinline]] u32 add_runs(Range range, Range allowed, Add add) const {
    i32 bounds[kBlock + kSpareSegments + 1];
    alignas(simd::kCacheLine) A sums[kBlock + kSpareSegments];
    for (u32 first = range.begin; first < range.end; first += kBlock) {
      const u32 count = smaller(kBlock, range.end - first);
      const I* const block_rows = row_indices + first;
      if (!all_within(block_rows, count, allowed)) return first;
      const u32 runs = reduce::find_runs(block_rows, count, bounds, block_rows + count);
      if (2 * runs > count) {
        if (!multiply_in_range(entries.from(first), count, sums)) return first;
        for (u32 k = 0; k < count; ++k) add(block_rows[k], sums[k]);
      } else {
        if (!sum_rows(entries.from(first), nnz - first, Segments<A>{bounds, runs, sums})) return first;
        for (u32 i = 0; i < runs; ++i) add(block_rows[bounds[i]], sums[i]);
      }
    }
    return range.end;
  }

  void add_any(Range range, A* sums) const {
    while (range.begin < range.end) {
      range.begin = add_runs(range, {0, rows}, [sums](I row, A sum) { sums[row] += sum; });
      for (const u32 end = smaller(range.begin + kBlock, range.end); range.begin < end; ++range.begin) {
        const I row = row_indices[range.begin];
        const A term = entries.term_at(range.begin);
        // Not adding a zero leaves even a -0 as it was after padding.
        if (in_range(row, rows) && term != 0) sums[row] += term;
      }
    }
  }
};

template <typename A>
struct CooTask {
  Range left;  // entries not yet added
  A first_row_sum;
};

inline constexpr u32 kRowsPerTask = 65536;

// A task owns the rows after that of its first entry, up to that of the next task's first entry.
template <typename T, typename I, typename A>
void add_sorted(const cpu::Context& context, const Coo<T, I>& coo, CooTask<A>* tasks, u32 count, A* sums) {
  const auto first_row = [&](u64 task) {
    return task < count ? to_u32(coo.row_indices[coo.nnz * task / count]) : coo.rows - 1;
  };
  for (u32 task = 0; task < count; ++task) {
    if (first_row(task) > first_row(task + 1)) return;
  }
  context.parallel_for(count, [&](u64 task, u32) {
    const u32 first = first_row(task);
    A first_row_sum = 0;
    tasks[task].left.begin = coo.add_runs(tasks[task].left, {first, first_row(task + 1) + 1}, [&](u32 row, A sum) {
      if (row == first) {
        first_row_sum += sum;
      } else {
        sums[row] += sum;
      }
    });
    tasks[task].first_row_sum = first_row_sum;
  });
  for (u32 task = 0; task < count; ++task) {
    if (tasks[task].first_row_sum != 0) sums[first_row(task)] += tasks[task].first_row_sum;
  }
}

// The first worker adds to `sums` itself, and each other one to its own of the `copies`.
template <typename T, typename I, typename A>
void add_rest(const cpu::Context& context, const Coo<T, I>& coo, const CooTask<A>* tasks, u32 count, A* sums, A* copies,
              u32 most_workers) {
  u64 left = 0;
  for (u32 task = 0; task < count; ++task) left += tasks[task].left.size();
  const u32 workers = clamped<u64>(left / larger(coo.rows, 16384u), 1, most_workers);
  context.parallel_for(workers, [&](u64 worker, u32) {
    A* const own = worker == 0 ? sums : copies + (worker - 1) * coo.rows;
    // Adding -0 changes nothing, not even the sign of a zero.
    for (u32 row = 0; worker != 0 && row < coo.rows; ++row) own[row] = -A{0};
    for (u32 task = worker; task < count; task += workers) coo.add_any(tasks[task].left, own);
  });
  if (workers == 1) return;
  context.parallel_ranges(coo.rows, kRowsPerTask, [&](u64 begin, u64 end, u32) {
    for (u64 copy = 0; copy + 1 < workers; ++copy) {
      for (u64 row = begin; row < end; ++row) sums[row] += copies[copy * coo.rows + row];
    }
  });
}

template <typename T>
struct CooWorkspace {
  using A = Accumulator<T>;

  CooWorkspace(cpu::Arena& arena, u32 rows, u32 nnz)
      : task_count(tasks_for(nnz)),
        workers(clamped(nnz / larger(rows, 1u), 1u, smaller(arena.threads(), task_count))),
        tasks(arena.take<CooTask<A>>(task_count)),
        wide_y(arena.take<A>(same_type<T, A> ? 0 : rows)),
        copies(arena.take<A>(u64{workers - 1} * rows)) {}

  u32 task_count;
  u32 workers;  // few enough that their copies of y are no larger than the matrix
  CooTask<A>* tasks;
  A* wide_y;
  A* copies;
};

template <typename T, typename I>
void spmv_coo(const cpu::Context& context, T* y, const I* row_indices, const I* cols, const T* values, const T* x,
              u32 rows, u32 nnz, u32 x_extent, const CooWorkspace<T>& workspace) {
  using A = Accumulator<T>;
  const u32 count = workspace.task_count;
  CooTask<A>* const tasks = workspace.tasks;
  if (rows == 0 || nnz == 0) return;
  const Coo<T, I> coo = {row_indices, {cols, values, x, x_extent}, rows, nnz};
  const auto add_to = [&](A* sums) {
    for (u64 task = 0; task < count; ++task) {
      tasks[task].left = {static_cast<u32>(nnz * task / count), static_cast<u32>(nnz * (task + 1) / count)};
    }
    if (count > 1) add_sorted(context, coo, tasks, count, sums);
    add_rest(context, coo, tasks, count, sums, workspace.copies, workspace.workers);
  };
  if constexpr (same_type<T, A>) {
    add_to(y);
  } else {
    A* const wide_y = workspace.wide_y;
    context.parallel_ranges(rows, kRowsPerTask,
                            [&](u64 begin, u64 end, u32) { load_wide(y + begin, end - begin, wide_y + begin); });
    add_to(wide_y);
    context.parallel_ranges(rows, kRowsPerTask,
                            [&](u64 begin, u64 end, u32) { store_narrow(wide_y + begin, end - begin, y + begin); });
  }
}

}  // namespace accy::sparse
