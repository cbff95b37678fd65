#include "../../scan/carry.cuh"
#include "../../scan/clear.cuh"
#include "../../scan/tile.cuh"
#include "../predicate.hpp"

namespace accy::compaction {

// What the predicate tests, laid out as a tile of the elements is.
template <Predicate P, typename T, u32 Vectors>
struct TestedTile : scan::Tile<Tested<P, T>, Vectors, Packet<T>::kSize> {
  using Item = Tested<P, T>;

  ACCY_INLINE TestedTile(const T* data, const bool* mask, u64 extent, T limit, u32 index, bool last_use)
      : scan::Tile<Item, Vectors, Packet<T>::kSize>(tested_array<P>(data, mask), extent, index,
                                                    static_cast<Item>(limit), last_use),
        threshold(static_cast<Item>(limit)) {}

  ACCY_INLINE bool keeps(Item item) const { return survives<P>(item, threshold); }

  Item threshold;
};

template <Predicate P, typename T, u32 MaxThreads, u32 Vectors>
__global__ void __launch_bounds__(MaxThreads)
    count_tiles(u64* words, const T* data, const bool* mask, u64 extent, T threshold) {
  follow_previous_kernel();
  TestedTile<P, T, Vectors> tile(data, mask, extent, threshold, blockIdx.x, false);
  scan::SummedCarry<u64>(words).post(
      tile.template reduce<u32>([&](Tested<P, T> item) -> u32 { return tile.keeps(item); }));
}

// Counts of a warp's rows. A row has at most 128 survivors, so one shuffle serves four rows.
template <u32 Rows>
struct RowCounts {
  static constexpr u32 kWords = (Rows + 3) / 4;

  ACCY_INLINE void add(u32 row, u32 count) { words[row / 4] += count << row % 4 * 8; }
  ACCY_INLINE u32 operator[](u32 row) const { return words[row / 4] >> row % 4 * 8 & 0xff; }

  u32 words[kWords];
};

// A mask beside 32-bit values takes more registers than 1024 threads have.
template <Predicate P, typename T, bool Indices>
inline constexpr u32 kResidentThreads = P == Predicate::mask && !Indices && sizeof(T) == 4 ? 768 : 1024;

// Needs dynamic shared memory for the tile's elements, or for a u32 each if it writes indices.
template <Predicate P, typename T, bool Indices, u32 MaxThreads, u32 Vectors, template <typename, typename> class Carry>
__global__ void __launch_bounds__(MaxThreads, resident_blocks(MaxThreads, kResidentThreads<P, T, Indices>))
    select_tiles(Selected<Indices, T>* dst, u64* selected, const T* data, const bool* mask, u64 extent, T threshold,
                 u64* words) {
  follow_previous_kernel();
  using Staged = Conditional<Indices, u32, T>;
  Carry<u64, scan::OneWord<u64>> carry(words);
  const u32 index = carry.take_tile();
  TestedTile<P, T, Vectors> tile(data, mask, extent, threshold, index, true);
  const auto staged_item = [&] {
    if constexpr (Indices) {
      return [&](u32 v, u32 i) { return tile.position() + v * tile.kRow + i; };
    } else if constexpr (P == Predicate::mask) {
      return [values = scan::Tile<T, Vectors>(data, extent, index, T{}, true)](u32 v, u32 i) {
        return values.vectors[v][i];
      };
    } else {
      return [&](u32 v, u32 i) { return tile.vectors[v][i]; };
    }
  }();
  RowCounts<Vectors> own{}, lower_lanes, rows;
  tile.for_each([&](Tested<P, T> item, u32 offset) { own.add(offset / tile.kRow, tile.keeps(item)); });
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

  Staged* staged = dynamic_shared<Staged>();
  Staged* row = staged + warps.before;
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) {
    Staged* next = row + lower_lanes[v];
    row += rows[v];
    ACCY_UNROLL
    for (u32 i = 0; i < tile.kWidth; ++i) {
      if (tile.keeps(tile.vectors[v][i])) *next++ = staged_item(v, i);
    }
  }
  const u64 earlier_tiles = carry.before(count);
  if (threadIdx.x == 0 && index == gridDim.x - 1) *selected = earlier_tiles + count;

  // The first threads start before the run, so that each warp writes whole 128-byte lines.
  Selected<Indices, T>* run = dst + earlier_tiles;
  u32 rank = threadIdx.x - misalignment<128>(run);
  if (rank >= blockDim.x) rank += blockDim.x;
  constexpr u32 kAtOnce = 4;
  for (; rank < count; rank += kAtOnce * blockDim.x) {
    Staged held[kAtOnce];
    ACCY_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) held[i] = staged[smaller(rank + i * blockDim.x, count - 1)];
    ACCY_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) {
      const u32 at = rank + i * blockDim.x;
      if constexpr (Indices) {
        if (at < count) run[at] = static_cast<i64>(tile.begin + held[i]);
      } else {
        if (at < count) run[at] = held[i];
      }
    }
  }
}

}  // namespace accy::compaction
