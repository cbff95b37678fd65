#include "../carry.cuh"
#include "../clear.cuh"
#include "../tile.cuh"
#include "../wrapping.hpp"

namespace accy::scan {

// Lanes hold four neighbours each. They trade through shared memory, so that narrow stores are contiguous too.
template <u32 MaxThreads, typename S, u32 Vectors>
ACCY_INLINE void store_ragged(S* first, const Tile<S, Vectors>& tile) {
  __shared__ Packet<S> staged[MaxThreads];
  const S* warp_items = reinterpret_cast<const S*>(staged + warp_id() * kWarpSize);
  const u32 start = tile.warp_position() + lane_id();
  const u32 left = tile.size - smaller(tile.size, start);
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) {
    staged[threadIdx.x] = tile.vectors[v];
    __syncwarp();
    ACCY_UNROLL
    for (u32 i = 0; i < tile.kWidth; ++i) {
      const u32 offset = v * tile.kRow + i * kWarpSize;
      if (offset < left) (first + start)[offset] = warp_items[i * kWarpSize + lane_id()];
    }
    __syncwarp();
  }
}

template <typename T, u32 MaxThreads, u32 Vectors>
__global__ void __launch_bounds__(MaxThreads) sum_tiles(u64* words, const T* data, u64 extent) {
  using S = typename Wrapping<T>::Type;
  let_next_kernel_start();
  Tile<S, Vectors> tile(reinterpret_cast<const S*>(data), extent, blockIdx.x, S{}, false);
  const S total = tile.template reduce<S>([](S item) { return item; });
  if (threadIdx.x == 0) words[blockIdx.x] = to_word(total);
}

template <typename T, bool Exclusive, u32 MaxThreads, u32 Vectors, template <typename> class Carry>
__global__ void __launch_bounds__(MaxThreads, resident_blocks(MaxThreads, 768))
    scan_tiles(T* dst, const T* data, u64 extent, u64* words) {
  using S = typename Wrapping<T>::Type;
  Carry<S> carry(words);
  Tile<S, Vectors> tile(reinterpret_cast<const S*>(data), extent, carry.take_tile(), S{}, true);
  S before[Vectors];
  const S total = tile.scan([](S item) { return item; }, before);
  carry.announce(total);

  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) {
    S sum = before[v];
    ACCY_UNROLL
    for (S& item : tile.vectors[v].items) {
      const S next = sum + item;
      item = Exclusive ? sum : next;
      sum = next;
    }
  }
  const S earlier_tiles = carry.before(total);
  tile.for_each([&](S& item, u32) { item += earlier_tiles; });

  S* first = reinterpret_cast<S*>(dst) + tile.begin;
  S* mine = first + tile.position();
  if (tile.moves_in_vectors(mine)) {
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) *as_vectors(mine + v * tile.kRow) = tile.vectors[v];
  } else {
    store_ragged<MaxThreads>(first, tile);
  }
}

}  // namespace accy::scan
