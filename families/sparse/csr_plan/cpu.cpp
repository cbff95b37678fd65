#include "../path.hpp"
#include "braids.hpp"
#include "slices.hpp"

namespace accy::sparse::plan {

// The same number of items for each worker.
template <typename Item>
class PerWorker {
 public:
  PerWorker(cpu::Arena& arena, u32 workers, u64 count) : items_(arena.take<Item>(workers * count)), count_(count) {}

  Item* operator[](u32 worker) const { return items_ + worker * count_; }

 private:
  Item* items_;
  u64 count_;
};

// The workspace, in which each worker plans one block at a time.
template <typename T>
struct Planner {
  Planner(cpu::Arena& arena, u32 rows, u32 nnz, u32 x_extent)
      : tasks(task_count(rows, nnz)),
        span(ceil_div(rows + nnz, tasks)),
        bands((x_extent >> kBandBits) + 1),
        workers(smaller(tasks, arena.threads())),
        most_entries(smaller(nnz, 2 * span)),
        most_rows(smaller(span + 1, kMostBlockRows)),
        entries(arena, workers, most_entries),
        ranges(arena, workers, most_rows),
        steps(arena, workers, kMostSliceSteps),
        strands(arena, workers, 2 * most_entries),
        counts(arena, workers, larger(bands, kLongestStrand)),
        records(arena, workers, kBytesPerEntry<T> * most_entries + sizeof(Slice) * most_rows) {}

  // Each task has room in proportion to its place on the merge path, so it need not wait for the others. The family
  // files' shape of a plan has one more byte for each item of the path, which covers the table and the blocks' headers
  // and ends.
  u64 offset_of_task(u64 index, u32 position) const {
    const u64 most_blocks = span / kMostBlockRows + 2;
    const u64 offset = kHeaderBytes + tasks * sizeof(Task) + u64{kBytesPerEntry<T>} * position +
                       index * (2 * most_blocks + 1) * simd::kCacheLine;
    return ceil_div<u64>(offset, simd::kCacheLine) * simd::kCacheLine;
  }

  // Returns its end.
  u8* write_block(u8* block, const Source<T>& source, Range own_rows, u32 worker) const {
    const Unplaced<T> unplaced = {entries[worker], ranges[worker], own_rows.size()};
    read_rows(unplaced, source, own_rows.begin);
    BlockWriter<T> writer(block, records[worker], unplaced.rows);
    write_slices(writer, unplaced, source.csr.x_extent, steps[worker]);
    write_braids_and_singles(writer, unplaced, bands,
                             {strands[worker], strands[worker] + most_entries, counts[worker]});
    return writer.finish();
  }

  u32 tasks;
  u32 span;
  u32 bands;
  u32 workers;
  u64 most_entries;
  u64 most_rows;
  PerWorker<Entry<T>> entries;
  PerWorker<Range> ranges;
  PerWorker<WindowStep<T>> steps;
  PerWorker<Strand> strands;
  PerWorker<u32> counts;
  PerWorker<u8> records;
};

template <typename T>
void csr_plan(const cpu::Context& context, u8* plan, const i32* row_ptr, const i32* cols, const T* values, u32 rows,
              u32 nnz, u32 x_extent, const Planner<T>& planner) {
  const Csr<T> csr = {{row_ptr, rows, nnz}, cols, values, x_extent};
  const bool holds_csr = rows == 0 || !is_in_order(csr.offsets, {0, rows});
  *part_at<Header>(plan, 0) = {signature_of<T>(kCpuLayout, rows, nnz, x_extent), holds_csr};
  if (holds_csr) {
    const CsrCopy<T> copy(nnz);
    std::copy_n(values, nnz, part_at<T>(plan, copy.values));
    std::copy_n(cols, nnz, part_at<i32>(plan, copy.cols));
    std::copy_n(row_ptr, rows + 1, part_at<i32>(plan, copy.row_ptr));
    return;
  }

  context.parallel_for(planner.tasks, [&](u64 index, u32 thread) {
    const u32 worker = planner.workers == planner.tasks ? index : thread;  // Threads may outnumber the tasks.
    const Source<T> source = source_of_span(csr, index, planner.span, planner.span);
    const Task task = {planner.offset_of_task(index, source.begin.position()), source.begin.row, source.rows(),
                       source.piece(source.rows()).size() != 0};
    part_at<Task>(plan, kHeaderBytes)[index] = task;
    u8* block = plan + task.offset;
    for (u32 row = 0; row < task.rows; row += kMostBlockRows) {
      block = planner.write_block(block, source, {row, smaller(row + kMostBlockRows, task.rows)}, worker);
    }
    if (task.has_tail != 0) planner.write_block(block, source, {task.rows, task.rows + 1}, worker);
  });
}

}  // namespace accy::sparse::plan
