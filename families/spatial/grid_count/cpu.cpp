#include <accy/cpu.hpp>

#include "../grid.hpp"

namespace accy::spatial {

// A block's counts are a column of the output. Tallying a strip of blocks together lets each row be written in whole
// cache lines.
constexpr u32 kStripBlocks = 32;

// Each worker's tallies of one strip.
struct StripTallies {
  StripTallies(cpu::Arena& arena, u32 cells)
      : pitch(u64{cells} * kStripBlocks), all(arena.take<u16>(arena.threads() * pitch)) {}

  u16* of(u32 worker) const { return all + worker * pitch; }

  u64 pitch;
  u16* all;
};

inline void count_strip(float* counts, u64 row_length, const i32* ids, u32 count, u32 cells, u32 block_size,
                        u16* __restrict tallies) {
  const u32 blocks = ceil_div(count, block_size);
  for (u32 i = 0; i < cells * kStripBlocks; ++i) tallies[i] = 0;
  for (u32 block = 0; block < blocks; ++block) {
    const u32 end = smaller((block + 1) * block_size, count);
    for (u32 i = block * block_size; i < end; ++i) ++tallies[clamp_index(ids[i], cells - 1) * kStripBlocks + block];
  }
  for (u64 cell = 0; cell < cells; ++cell) {
    for (u64 block = 0; block < blocks; ++block) {
      counts[cell * row_length + block] = tallies[cell * kStripBlocks + block];
    }
  }
}

inline void grid_count(const cpu::Context& context, float* counts, const i32* ids, u32 count, u32 cells, u32 block_size,
                       const StripTallies& tallies) {
  constexpr u32 kWorkPerTask = 1 << 16;
  const u32 strip = kStripBlocks * block_size;
  const u32 strips_per_task = ceil_div(kWorkPerTask, strip + kStripBlocks * cells);
  context.parallel_ranges(count, u64{strips_per_task} * strip, [&](u64 begin, u64 end, u32 worker) {
    for (u64 first = begin; first < end; first += strip) {
      count_strip(counts + first / block_size, ceil_div(count, block_size), ids + first,
                  smaller<u64>(strip, end - first), cells, block_size, tallies.of(worker));
    }
  });
}

}  // namespace accy::spatial
