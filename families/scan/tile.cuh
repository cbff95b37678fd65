// A block's share of an array, held in registers. Each warp has a contiguous part, dealt to its lanes in vectors of up
// to 16 bytes. The layout follows indices, not addresses, so alignment cannot change a sum's bits.
#pragma once

#include <accy/block.cuh>
#include <accy/memory.cuh>

namespace accy::scan {

// Unlike scan_warp_totals(), this takes a block of any whole number of warps, so that a short input pays for no idle
// ones. Holds a barrier.
template <typename S>
ACCY_INLINE Scanned<S> scan_warps(S warp_total) {
  __shared__ S totals[kWarpSize];
  if (lane_id() == 0) totals[warp_id()] = warp_total;
  __syncthreads();
  const S total = lane_id() < blockDim.x / kWarpSize ? totals[lane_id()] : S{};
  return {warp_reduce(lane_id() < warp_id() ? total : S{}), warp_reduce(total)};
}

// Arrays of different types share a layout if they have the same `Width`.
template <typename T, u32 Vectors, u32 Width = Packet<T>::kSize>
struct Tile {
  using Vector = Packet<T, Width>;
  static constexpr u32 kWidth = Width;
  static constexpr u32 kRow = kWarpSize * kWidth;  // what a warp moves with one vector in each lane
  static constexpr u32 kPerThread = Vectors * kWidth;

  // Elements from `extent` on read as `padding`. `last_use` lets the cache drop the rest.
  ACCY_INLINE Tile(const T* data, u64 extent, u32 index, T padding, bool last_use)
      : begin(u64{index} * (blockDim.x * kPerThread)),
        size(static_cast<u32>(smaller<u64>(extent - begin, blockDim.x * kPerThread))) {
    const u32 start = smaller(position(), size);
    const T* mine = data + begin + start;
    if (moves_in_vectors(mine)) {
      ACCY_UNROLL
      for (u32 v = 0; v < Vectors; ++v) {
        const Vector* address = as_vectors<T, Width>(mine + v * kRow);
        vectors[v] = last_use ? load_streaming(address) : *address;
      }
    } else {
      for_each([&](T& item, u32 offset) { item = offset < size - start ? mine[offset] : padding; });
    }
  }

  // Where in the tile this warp's items start, and this thread's.
  ACCY_INLINE static u32 warp_position() { return warp_id() * Vectors * kRow; }
  ACCY_INLINE static u32 position() { return warp_position() + lane_id() * kWidth; }

  // `mine` is the address of this thread's first item. All lanes of a warp get the same answer.
  ACCY_INLINE bool moves_in_vectors(const T* mine) const {
    return warp_position() + Vectors * kRow <= size && misalignment<sizeof(Vector)>(mine) == 0;
  }

  // Calls visit(item, how far it lies past position()) for this thread's items.
  template <typename Visit>
  ACCY_INLINE void for_each(Visit visit) {
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      ACCY_UNROLL
      for (u32 i = 0; i < kWidth; ++i) visit(vectors[v][i], v * kRow + i);
    }
  }

  // The sum of weigh(item) over the tile.
  template <typename S, typename Weigh>
  ACCY_INLINE S reduce(Weigh weigh) {
    S sum{};
    for_each([&](T item, u32) { sum += weigh(item); });
    return scan_warps(warp_reduce(sum)).total;
  }

  u64 begin;
  u32 size;
  Vector vectors[Vectors];
};

}  // namespace accy::scan
