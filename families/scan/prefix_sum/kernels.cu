#include "../carry.cuh"
#include "../clear.cuh"
#include "../tile.cuh"
#include "../wrapping.hpp"

namespace accy::scan {

// Lanes hold four neighbours each. They trade through shared memory, so that narrow stores are contiguous too.
template <typename S, u32 Threads, u32 Vectors>
ACCY_INLINE void store_ragged(S* first, const Tile<S, Threads, Vectors>& tile) {
  __shared__ Vector<S> staged[Threads];
  const S* warp_items = reinterpret_cast<const S*>(staged + warp_id() * kWarpSize);
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) {
    staged[threadIdx.x] = tile.vectors[v];
    __syncwarp();
    const u32 warp_position = tile.position(v) - lane_id() * tile.kWidth;
    ACCY_UNROLL
    for (u32 i = 0; i < tile.kWidth; ++i) {
      const u32 at = i * kWarpSize + lane_id();
      if (warp_position + at < tile.size) first[warp_position + at] = warp_items[at];
    }
    __syncwarp();
  }
}

template <typename T, u32 Threads, u32 Vectors>
__global__ void __launch_bounds__(Threads) sum_tiles(u64* words, const T* data, u64 extent) {
  using S = typename Wrapping<T>::Type;
  let_next_kernel_start();
  Tile<S, Threads, Vectors> tile(reinterpret_cast<const S*>(data), extent, blockIdx.x, S{}, false);
  const S total = tile.template reduce<S>([](S item) { return item; });
  if (threadIdx.x == 0) words[blockIdx.x] = to_word(total);
}

template <typename T, bool Exclusive, u32 Threads, u32 Vectors, template <typename> class Carry>
__global__ void __launch_bounds__(Threads, resident_blocks(Threads, 768))
    scan_tiles(T* dst, const T* data, u64 extent, u64* words) {
  using S = typename Wrapping<T>::Type;
  Carry<S> carry(words);
  Tile<S, Threads, Vectors> tile(reinterpret_cast<const S*>(data), extent, carry.take_tile(), S{}, true);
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
  if (tile.moves_in_vectors(first)) {
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) *as_vectors(first + tile.position(v)) = tile.vectors[v];
  } else {
    store_ragged(first, tile);
  }
}

}  // namespace accy::scan
