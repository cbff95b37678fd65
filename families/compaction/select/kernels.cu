#include "../../scan/carry.cuh"
#include "../../scan/clear.cuh"
#include "../../scan/tile.cuh"
#include "../predicate.hpp"

namespace accy::compaction {

template <Predicate P, typename T, u32 Threads, u32 Vectors>
__global__ void __launch_bounds__(Threads) count_tiles(u64* words, const T* data, u64 extent, T threshold) {
  let_next_kernel_start();
  scan::Tile<T, Threads, Vectors> tile(data, extent, blockIdx.x, threshold, false);
  const u64 count = tile.template reduce<u32>([&](T item) -> u32 { return survives<P>(item, threshold); });
  if (threadIdx.x == 0) words[blockIdx.x] = scan::to_word(count);
}

// Out is T for values and i64 for indices. Needs 4 bytes of dynamic shared memory per element of the tile.
template <Predicate P, typename T, typename Out, u32 Threads, u32 Vectors, template <typename> class Carry>
__global__ void __launch_bounds__(Threads, resident_blocks(Threads, 768))
    select_tiles(Out* dst, u64* selected, const T* data, u64 extent, T threshold, u64* words) {
  constexpr bool kIndices = same_type<Out, i64>;
  Carry<u64> carry(words);
  const u32 index = carry.take_tile();
  const scan::Tile<T, Threads, Vectors> tile(data, extent, index, threshold, true);
  u32 ranks[Vectors];
  const u32 count = tile.scan([&](T item) -> u32 { return survives<P>(item, threshold); }, ranks);
  carry.announce(count);

  u32* staged = dynamic_shared<u32>();
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) {
    ACCY_UNROLL
    for (u32 i = 0; i < tile.kWidth; ++i) {
      const T item = tile.vectors[v][i];
      if (survives<P>(item, threshold)) staged[ranks[v]++] = kIndices ? tile.position(v) + i : bits_as<u32>(item);
    }
  }
  const u64 earlier_tiles = carry.before(count);
  if (threadIdx.x == 0 && index == gridDim.x - 1) *selected = earlier_tiles + count;

  // The first threads start before the run, so that each warp writes whole 128-byte lines.
  Out* run = dst + earlier_tiles;
  u32 rank = threadIdx.x - misalignment<128>(run);
  if (rank >= Threads) rank += Threads;
  for (; rank < count; rank += Threads) {
    if constexpr (kIndices) {
      run[rank] = static_cast<i64>(tile.begin + staged[rank]);
    } else {
      run[rank] = bits_as<T>(staged[rank]);
    }
  }
}

}  // namespace accy::compaction
