// Turns a tile's terms of type T into prefix sums that are kept in S. The whole block constructs a TileSums, which
// holds a barrier and finds the tile's total, and then calls finish() with the source of its carry.
#pragma once

#include "../nested.cuh"
#include "../tile.cuh"

namespace accy::scan {

template <typename S, typename T>
ACCY_INLINE S sum_of(const Packet<T>& terms) {
  S sum = terms[0];
  ACCY_UNROLL
  for (u32 i = 1; i < terms.kSize; ++i) sum += terms[i];
  return sum;
}

// Sums in the terms' own type, in whatever order is fastest.
template <typename T, typename S, u32 Vectors>
class TileSums {
 public:
  ACCY_INLINE static S total_of(Tile<T, Vectors>& tile) {
    return tile.template reduce<S>([](S item) { return item; });
  }

  ACCY_INLINE explicit TileSums(const Tile<T, Vectors>& tile) {
    S warp_total{};
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      const S sum = warp_scan(sum_of<S>(tile.vectors[v]));
      before_[v] = warp_total + from_lane_below(sum, S{});
      warp_total += __shfl_sync(kFullWarp, sum, kWarpSize - 1);
    }
    const Scanned<S> warps = scan_warps(warp_total);
    ACCY_UNROLL
    for (S& sum : before_) sum += warps.before;
    total_ = warps.total;
  }

  ACCY_INLINE S total() const { return total_; }

  template <bool Exclusive, typename Carry>
  ACCY_INLINE void finish(Tile<T, Vectors>& tile, const Carry& carry) const {
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      S sum = before_[v];
      ACCY_UNROLL
      for (S& item : tile.vectors[v].items) {
        const S next = sum + item;
        item = Exclusive ? sum : next;
        sum = next;
      }
    }
    const S earlier_tiles = carry.before(total_);
    tile.for_each([&](S& item, u32) { item += earlier_tiles; });
  }

 private:
  S before_[Vectors];
  S total_;
};

// Sums of floats in f64. Those at the ends of the vectors are nested, and the others are fitted between them.
template <typename T, u32 Vectors>
class TileSums<T, double, Vectors> {
 public:
  ACCY_INLINE static double total_of(const Tile<T, Vectors>& tile) { return TileSums(tile).total(); }

  ACCY_INLINE explicit TileSums(const Tile<T, Vectors>& tile) {
    __shared__ double warp_totals[kWarpSize];
    double warp_total = 0;
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      ends_[v] = warp_total + nested_warp_scan(sum_of<double>(tile.vectors[v]));
      warp_total = __shfl_sync(kFullWarp, ends_[v], kWarpSize - 1);
    }
    if (lane_id() == 0) warp_totals[warp_id()] = warp_total;
    __syncthreads();
    const u32 warps = warp_id() == 0 ? blockDim.x / kWarpSize : warp_id();
    warps_sum_ = serial_sum(lane_id() < warps ? warp_totals[lane_id()] : 0, warps);
  }

  // Only the first warp knows it, and only there does a carry use it.
  ACCY_INLINE double total() const { return warps_sum_; }

  template <bool Exclusive, typename Carry>
  ACCY_INLINE void finish(Tile<T, Vectors>& tile, const Carry& carry) const {
    const auto earlier_tiles = carry.offsets(total());
    const double earlier_warps = warp_id() == 0 ? 0 : warps_sum_;
    double row_start = earlier_tiles.added_to(earlier_warps);
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      const double end = earlier_tiles.added_to(earlier_warps + ends_[v]);
      const double end_below = __shfl_sync(kFullWarp, end, (lane_id() - 1) % kWarpSize);
      tile.vectors[v] = sums_between<Exclusive>(lane_id() == 0 ? row_start : end_below, end, tile.vectors[v]);
      row_start = end_below;  // Lane 0 got the last lane's.
    }
  }

 private:
  // Adding the terms to `start` may miss `end` by a rounding. So, going back from `end`, a sum gives way to the next
  // one if the term between them would not explain their difference.
  template <bool Exclusive>
  ACCY_INLINE static Packet<T> sums_between(double start, double end, const Packet<T>& terms) {
    constexpr u32 kSize = Packet<T>::kSize;
    T sums[kSize + 1];
    ACCY_UNROLL
    for (u32 i = 0; i < kSize; ++i) {
      sums[i] = static_cast<T>(start);
      start += terms[i] + T{0};  // Widens an f32 anew: keeping what sum_of() widened would spill registers.
    }
    sums[kSize] = static_cast<T>(end);
    ACCY_UNROLL
    for (u32 i = kSize - 1; i > 0; --i) {
      if ((terms[i] == 0) | ((terms[i] > 0) & (sums[i + 1] < sums[i]))) sums[i] = sums[i + 1];
    }
    Packet<T> result;
    ACCY_UNROLL
    for (u32 i = 0; i < kSize; ++i) result[i] = sums[i + !Exclusive];
    return result;
  }

  double ends_[Vectors];  // within the warp
  double warps_sum_;      // over the earlier warps; in the first warp, over all
};

}  // namespace accy::scan
