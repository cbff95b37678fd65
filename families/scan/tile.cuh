// A block's share of an array, held in registers. Each warp has a contiguous part, dealt to its lanes in 16-byte
// vectors. The layout follows indices, not addresses, so alignment cannot change a sum's bits.
#pragma once

#include <accy/block.cuh>
#include <accy/memory.cuh>

namespace accy::scan {

template <typename T, u32 Threads, u32 Vectors>
struct Tile {
  static constexpr u32 kWidth = Vector<T>::kSize;
  static constexpr u32 kSize = Threads * Vectors * kWidth;

  // Elements from `extent` on read as `padding`. `last_use` lets the cache drop the rest.
  ACCY_INLINE Tile(const T* data, u64 extent, u32 index, T padding, bool last_use)
      : begin(u64{index} * kSize), size(static_cast<u32>(smaller<u64>(extent - begin, kSize))) {
    const T* first = data + begin;
    if (moves_in_vectors(first)) {
      ACCY_UNROLL
      for (u32 v = 0; v < Vectors; ++v) {
        const Vector<T>* address = as_vectors(first + position(v));
        vectors[v] = last_use ? load_streaming(address) : *address;
      }
    } else {
      for_each([&](T& item, u32 at) { item = at < size ? first[at] : padding; });
    }
  }

  ACCY_INLINE bool moves_in_vectors(const T* first) const { return size == kSize && misalignment<16>(first) == 0; }

  // Where in the tile this thread's vector starts.
  ACCY_INLINE static u32 position(u32 v) { return ((warp_id() * Vectors + v) * kWarpSize + lane_id()) * kWidth; }

  // Calls visit(item, its position in the tile) for this thread's items.
  template <typename Visit>
  ACCY_INLINE void for_each(Visit visit) {
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      ACCY_UNROLL
      for (u32 i = 0; i < kWidth; ++i) visit(vectors[v][i], position(v) + i);
    }
  }

  // The sum of weigh(item) over the tile.
  template <typename S, typename Weigh>
  ACCY_INLINE S reduce(Weigh weigh) {
    __shared__ BlockStorage<S, Threads> storage;
    S sum{};
    for_each([&](T item, u32) { sum += weigh(item); });
    return block_reduce(sum, storage);
  }

  // The same, and for each of this thread's vectors the sum over the items before it.
  template <typename S, typename Weigh>
  ACCY_INLINE S scan(Weigh weigh, S (&before)[Vectors]) const {
    __shared__ BlockStorage<S, Threads> storage;
    S warp_total{};
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      S sum = weigh(vectors[v][0]);
      ACCY_UNROLL
      for (u32 i = 1; i < kWidth; ++i) sum += weigh(vectors[v][i]);
      sum = warp_scan(sum);
      before[v] = warp_total + from_lane_below(sum, S{});
      warp_total += __shfl_sync(kFullWarp, sum, kWarpSize - 1);
    }
    const Scanned<S> warps = scan_warp_totals(warp_total, lane_id() == 0, storage);
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) before[v] += warps.before;
    return warps.total;
  }

  u64 begin;
  u32 size;
  Vector<T> vectors[Vectors];
};

}  // namespace accy::scan
