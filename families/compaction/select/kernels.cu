#include "../../scan/carry.cuh"
#include "../../scan/clear.cuh"
#include "../../scan/tile.cuh"
#include "../predicate.hpp"

namespace accy::compaction {

template <Predicate P, typename T, u32 MaxThreads, u32 Vectors>
__global__ void __launch_bounds__(MaxThreads) count_tiles(u64* words, const T* data, u64 extent, T threshold) {
  let_next_kernel_start();
  scan::Tile<T, Vectors> tile(data, extent, blockIdx.x, threshold, false);
  const u64 count = tile.template reduce<u32>([&](T item) -> u32 { return survives<P>(item, threshold); });
  if (threadIdx.x == 0) words[blockIdx.x] = scan::to_word(count);
}

// Counts of a warp's rows. A row has at most 128 survivors, so one shuffle serves four rows.
template <u32 Rows>
struct RowCounts {
  static constexpr u32 kWords = (Rows + 3) / 4;

  ACCY_INLINE void add(u32 row, u32 count) { words[row / 4] += count << row % 4 * 8; }
  ACCY_INLINE u32 operator[](u32 row) const { return words[row / 4] >> row % 4 * 8 & 0xff; }

  u32 words[kWords];
};

// Out is T for values and i64 for indices. Needs 4 bytes of dynamic shared memory per element of the tile.
template <Predicate P, typename T, typename Out, u32 MaxThreads, u32 Vectors, template <typename> class Carry>
__global__ void __launch_bounds__(MaxThreads, resident_blocks(MaxThreads, 1024))
    select_tiles(Out* dst, u64* selected, const T* data, u64 extent, T threshold, u64* words) {
  constexpr bool kIndices = same_type<Out, i64>;
  Carry<u64> carry(words);
  const u32 index = carry.take_tile();
  scan::Tile<T, Vectors> tile(data, extent, index, threshold, true);
  RowCounts<Vectors> own{}, lower_lanes, rows;
  tile.for_each([&](T item, u32 offset) { own.add(offset / tile.kRow, survives<P>(item, threshold)); });
  ACCY_UNROLL
  for (u32 word = 0; word < own.kWords; ++word) {
    const u32 inclusive = warp_scan(own.words[word]);
    lower_lanes.words[word] = inclusive - own.words[word];
    rows.words[word] = __shfl_sync(kFullWarp, inclusive, kWarpSize - 1);
  }
  u32 warp_count = 0;
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) warp_count += rows[v];
  const Scanned<u32> warps = scan::scan_warps(warp_count);
  const u32 count = warps.total;
  carry.announce(count);

  u32* staged = dynamic_shared<u32>();
  u32* row = staged + warps.before;
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) {
    u32* next = row + lower_lanes[v];
    row += rows[v];
    ACCY_UNROLL
    for (u32 i = 0; i < tile.kWidth; ++i) {
      const T item = tile.vectors[v][i];
      const u32 position = tile.position() + v * tile.kRow + i;
      if (survives<P>(item, threshold)) *next++ = kIndices ? position : bits_as<u32>(item);
    }
  }
  const u64 earlier_tiles = carry.before(count);
  if (threadIdx.x == 0 && index == gridDim.x - 1) *selected = earlier_tiles + count;

  // The first threads start before the run, so that each warp writes whole 128-byte lines.
  Out* run = dst + earlier_tiles;
  u32 rank = threadIdx.x - misalignment<128>(run);
  if (rank >= blockDim.x) rank += blockDim.x;
  constexpr u32 kAtOnce = 4;
  for (; rank < count; rank += kAtOnce * blockDim.x) {
    u32 held[kAtOnce];
    ACCY_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) held[i] = staged[smaller(rank + i * blockDim.x, count - 1)];
    ACCY_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) {
      const u32 at = rank + i * blockDim.x;
      if constexpr (kIndices) {
        if (at < count) run[at] = static_cast<i64>(tile.begin + held[i]);
      } else {
        if (at < count) run[at] = bits_as<T>(held[i]);
      }
    }
  }
}

}  // namespace accy::compaction
