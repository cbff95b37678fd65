#include "../padded.hpp"

namespace accy::sparse {

// A task takes `task_rows` rows. With few rows, the slots are cut into `pieces` too, each with sums of its own.
template <typename A>
struct EllTasks {
  EllTasks(cpu::Arena& arena, u64 rows, u64 slots) {
    if (rows * (slots + 1) < kSmall) return;
    // Short rows make longer tasks, as long as there are still 16 of them.
    task_rows = kFewestRows * larger<u64>(1, smaller(256 / (slots + 1), rows / (16 * kFewestRows)));
    if (rows >= 8 * kFewestRows) return;
    // A piece has at least 8 slots, and 16,384 entries.
    pieces = clamped<u64>(smaller(slots / 8, smaller(rows, kFewestRows) * slots / 16384), 1, 64);
    if (pieces > 1) partials = arena.take<A>(pieces * rows);
  }

  static constexpr u64 kSmall = 32768;  // less work is one task
  static constexpr u64 kFewestRows = 1024;

  u32 task_rows = kSmall;
  u32 pieces = 1;
  A* partials = nullptr;
};

template <typename T>
void spmv_ell(const cpu::Context& context, T* y, const i32* cols, const T* values, const T* x, u32 rows, u32 slots,
              u32 x_extent, const EllTasks<Accumulator<T>>& tasks) {
  using A = Accumulator<T>;
  const u32 task_rows = tasks.task_rows, pieces = tasks.pieces;
  A* const partials = tasks.partials;
  const Entries<T> entries = {cols, values, x, x_extent};
  const u32 row_tasks = ceil_div(rows, task_rows);
  context.parallel_for(u64{row_tasks} * pieces, [=](u64 task, u32) {
    const u64 piece = task / row_tasks;
    const u32 begin = task % row_tasks * task_rows;
    const u32 end = smaller(begin + task_rows, rows);
    const u64 first_slot = slots * piece / pieces;
    const u64 last_slot = slots * (piece + 1) / pieces;
    alignas(simd::kCacheLine) A sums[kBlock];
    // The processor can follow a few slots at once. With more, each is read for longer, while the next one is fetched.
    const bool has_few_slots = slots <= 8;
    const u32 block_rows = has_few_slots ? 64 : kBlock;
    for (u32 row = begin; row < end; row += block_rows) {
      const u32 count = smaller(block_rows, end - row);
      clear(sums, count);
      for (u64 slot = first_slot; slot < last_slot; ++slot) {
        const u64 distance = has_few_slots ? 256 : slot + 1 < last_slot ? rows : kBlock - (slot - first_slot) * rows;
        add_slot(entries, slot * rows + row, count, distance, sums);
      }
      if (pieces == 1) {
        store_narrow(sums, count, y + row);
      } else {
        store_narrow(sums, count, partials + piece * rows + row);
      }
    }
  });
  if (pieces == 1) return;
  for (u64 piece = 1; piece < pieces; ++piece) {
    for (u32 row = 0; row < rows; ++row) partials[row] += partials[piece * rows + row];
  }
  store_narrow(partials, rows, y);
}

}  // namespace accy::sparse
