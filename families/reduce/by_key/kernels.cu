// One pass. Each warp sums the runs that end in its part of the tile, and stages them in shared memory. Look-back then
// tells it where they go, and what its first run has from earlier elements.
#include "../../scan/carry.cuh"
#include "../../scan/clear.cuh"
#include "../../scan/tile.cuh"
#include "../reduction.hpp"
#include "../runs.hpp"

namespace accy::reduce {

template <typename S>
struct RunsFormat {
  using Note = scan::TwoWords::Note;

  ACCY_INLINE static Note write(Runs<S> runs) {
    return scan::TwoWords::write(bits_as<BitsOf<S>>(runs.open_sum), runs.ended);
  }
  ACCY_INLINE static Runs<S> read(Note note) {
    return {scan::TwoWords::read_count(note), bits_as<S>(static_cast<BitsOf<S>>(scan::TwoWords::read(note)))};
  }
};

// The last of `lanes`, or 0 if there is none.
ACCY_INLINE u32 last_lane_of(u32 lanes) { return kWarpSize - 1 - __clz(lanes | 1); }

// Adds up the lanes' stretches in order, and gives all lanes the result.
template <typename S>
ACCY_INLINE Runs<S> join_lanes(Runs<S> own) {
  const u32 last_to_end = last_lane_of(__ballot_sync(kFullWarp, own.ended > 0));
  return {warp_reduce(own.ended), warp_reduce(lane_id() >= last_to_end ? own.open_sum : S{})};
}

// Sums a warp's runs a row at a time. In a row, each lane holds a few neighbours.
template <typename K, typename S>
class WarpRuns {
 public:
  ACCY_INLINE WarpRuns(K* staged_keys, S* staged_sums) : keys_(staged_keys), sums_(staged_sums) {}

  ACCY_INLINE Runs<S> total() const { return {ended_, open_sum_}; }

  // `next_key` follows this lane's keys.
  template <typename T, u32 Width>
  ACCY_INLINE void add_row(const Packet<K, Width>& keys, K next_key, const Packet<T, Width>& values) {
    bool ends[Width];
    u32 slot = ended_, lanes_with_ends = 0;
    S open_sum{};
    ACCY_UNROLL
    for (u32 i = 0; i < Width; ++i) {
      ends[i] = keys[i] != (i + 1 < Width ? keys[i + 1] : next_key);
      const u32 ballot = __ballot_sync(kFullWarp, ends[i]);
      lanes_with_ends |= ballot;
      slot += ballot_rank(ballot);
      ended_ += __popc(ballot);
      open_sum = ends[i] ? S{} : open_sum + static_cast<S>(values[i]);
    }
    S sum = pass_on(open_sum, lanes_with_ends);
    ACCY_UNROLL
    for (u32 i = 0; i < Width; ++i) {
      sum += static_cast<S>(values[i]);
      if (!ends[i]) continue;
      keys_[slot] = keys[i];
      sums_[slot++] = sum;
      sum = S{};
    }
  }

  // `before` covers all elements before the warp's.
  template <typename T>
  ACCY_INLINE void write(K* unique_keys, T* sums, Runs<S> before) const {
    for (u32 slot = lane_id(); slot < ended_; slot += kWarpSize) {
      (unique_keys + before.ended)[slot] = keys_[slot];
      (sums + before.ended)[slot] = static_cast<T>(slot == 0 ? before.open_sum + sums_[slot] : sums_[slot]);
    }
  }

 private:
  // Scans the lanes' open sums, afresh from each lane in which a run ends. Returns what is open before this lane.
  ACCY_INLINE S pass_on(S sum, u32 lanes_with_ends) {
    const u32 ends_so_far = lanes_with_ends & (lanes_below() << 1 | 1);
    const u32 reach = lane_id() - last_lane_of(ends_so_far);
    ACCY_UNROLL
    for (u32 distance = 1; distance < kWarpSize; distance *= 2) {
      const S below = __shfl_up_sync(kFullWarp, sum, distance);
      if (distance <= reach) sum += below;
    }
    if (ends_so_far == 0) sum += open_sum_;
    const S before = from_lane_below(sum, open_sum_);
    open_sum_ = __shfl_sync(kFullWarp, sum, kWarpSize - 1);
    return before;
  }

  K* keys_;
  S* sums_;
  u32 ended_ = 0;
  S open_sum_{};
};

// Keys come as unsigned. Needs dynamic shared memory for a key and a sum for each element of the tile. A lone block
// needs no zeros in `words`.
template <typename K, typename T, u32 MaxThreads, u32 Rows, u32 Width>
__global__ void __launch_bounds__(MaxThreads, resident_blocks(MaxThreads, 1024))
    sum_runs(K* unique_keys, T* sums, u64* runs, const K* keys, const T* values, u64 extent, u64* words) {
  using S = SumOf<T>;
  constexpr u32 kPerThread = Rows * Width;
  __shared__ Runs<S> of_warps[kWarpSize];
  scan::LookBackCarry<Runs<S>, RunsFormat<S>> carry(words);
  const u32 index = gridDim.x == 1 ? 0 : carry.take_tile();
  const bool is_last = index == gridDim.x - 1;

  // The padding ends the last run, and never ends its own.
  const K padding = is_last && extent > 0 ? ~keys[extent - 1] : 0;
  const scan::Tile<T, Rows, Width> value_tile(values, extent, index, T{}, true);
  const scan::Tile<K, Rows, Width> key_tile(keys, extent, index, padding, true);
  const u64 warp_end = key_tile.begin + key_tile.warp_position() + kPerThread * kWarpSize;
  const K key_after_warp = warp_end < extent ? keys[warp_end] : padding;

  S* staged_sums = dynamic_shared<S>();
  K* staged_keys = reinterpret_cast<K*>(staged_sums + kPerThread * blockDim.x);
  WarpRuns<K, S> warp(staged_keys + key_tile.warp_position(), staged_sums + key_tile.warp_position());
  ACCY_UNROLL
  for (u32 row = 0; row < Rows; ++row) {
    // The first lane serves the last, whose next key starts the next row.
    const K next_row = row + 1 < Rows ? key_tile.vectors[row + 1][0] : key_after_warp;
    const K next_key =
        __shfl_sync(kFullWarp, lane_id() == 0 ? next_row : key_tile.vectors[row][0], (lane_id() + 1) % kWarpSize);
    warp.add_row(key_tile.vectors[row], next_key, value_tile.vectors[row]);
  }
  if (lane_id() == 0) of_warps[warp_id()] = warp.total();
  __syncthreads();

  // The first warp has none before it. It finds the tile's total instead, which only it needs.
  const u32 warps = warp_id() == 0 ? blockDim.x / kWarpSize : warp_id();
  const Runs<S> joined = join_lanes(lane_id() < warps ? of_warps[lane_id()] : Runs<S>{});
  carry.announce(joined);
  const Runs<S> earlier_tiles = carry.before_in_order(joined, [](Runs<S> own) { return join_lanes(own); });
  if (is_last && threadIdx.x == 0) *runs = earlier_tiles.ended + joined.ended;
  warp.write(unique_keys, sums, warp_id() == 0 ? earlier_tiles : earlier_tiles + joined);
}

}  // namespace accy::reduce
