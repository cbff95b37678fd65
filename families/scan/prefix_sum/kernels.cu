#include "../carry.cuh"
#include "../clear.cuh"
#include "tile_sums.cuh"

namespace accy::scan {

// Integers come as unsigned, which wrap. Their sums may fill 64 bits.
template <typename S>
using FormatOf = Conditional<same_type<S, u64>, TwoWords, OneWord<S>>;

// Lanes hold several neighbours each. They trade through shared memory, so that narrow stores are contiguous too.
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

template <typename T, typename S, u32 MaxThreads, u32 Vectors>
__global__ void __launch_bounds__(MaxThreads) sum_tiles(u64* words, const T* data, u64 extent) {
  follow_previous_kernel();
  Tile<T, Vectors> tile(data, extent, blockIdx.x, T{}, false);
  SummedCarry<S, FormatOf<S>>(words).post(TileSums<T, S, Vectors>::total_of(tile));
}

template <typename T, typename S, bool Exclusive, u32 MaxThreads, u32 Vectors,
          template <typename, typename> class Carry>
__global__ void __launch_bounds__(MaxThreads, resident_blocks(MaxThreads, 768))
    scan_tiles(T* dst, const T* data, u64 extent, u64* words) {
  follow_previous_kernel();
  Carry<S, FormatOf<S>> carry(words);
  Tile<T, Vectors> tile(data, extent, carry.take_tile(), T{}, true);
  const TileSums<T, S, Vectors> sums(tile);
  carry.announce(sums.total());
  sums.template finish<Exclusive>(tile, carry);

  T* first = dst + tile.begin;
  T* mine = first + tile.position();
  if (tile.moves_in_vectors(mine)) {
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) *as_vectors(mine + v * tile.kRow) = tile.vectors[v];
  } else {
    store_ragged<MaxThreads>(first, tile);
  }
}

}  // namespace accy::scan
