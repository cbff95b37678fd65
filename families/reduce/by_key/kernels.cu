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

// Adds up the lanes' stretches in order, and gives all lanes the result.
template <typename S>
ACCY_INLINE Runs<S> join_lanes(Runs<S> own) {
  const u32 last_to_end = last_lane_of(__ballot_sync(kFullWarp, own.ended > 0));
  return {warp_reduce(own.ended), warp_reduce(lane_id() >= last_to_end ? own.open_sum : S{})};
}

// Deals a warp's part of a tile anew, so that each lane gets consecutive elements. `room` is the warp's own.
template <typename T, u32 Vectors>
ACCY_INLINE void deal_consecutively(const scan::Tile<T, Vectors>& tile, void* room,
                                    T (&items)[Vectors * Packet<T>::kSize]) {
  auto* vectors = static_cast<Packet<T>*>(room);
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) vectors[v * kWarpSize + lane_id()] = tile.vectors[v];
  __syncwarp();
  ACCY_UNROLL
  for (u32 v = 0; v < Vectors; ++v) {
    const Packet<T> vector = vectors[lane_id() * Vectors + v];
    ACCY_UNROLL
    for (u32 i = 0; i < tile.kWidth; ++i) items[v * tile.kWidth + i] = vector[i];
  }
  __syncwarp();
}

// A warp's room in shared memory, for the runs that end in its part of the tile.
template <typename K, typename S, u32 Items>
struct StagedRuns {
  // Each lane has consecutive elements, and the key after them. The first run's sum lacks what earlier warps hold.
  template <typename T>
  ACCY_INLINE Runs<S> stage(const K (&own_keys)[Items], K next_key, const T (&values)[Items]) {
    const auto ends_at = [&](u32 i) { return own_keys[i] != (i + 1 < Items ? own_keys[i + 1] : next_key); };
    u32 ends = 0;
    ACCY_UNROLL
    for (u32 i = 0; i < Items; ++i) ends += ends_at(i);
    const u32 ends_so_far = warp_scan(ends);
    const u32 first_slot = ends_so_far - ends;

    S sum{};
    u32 slot = first_slot;
    ACCY_UNROLL
    for (u32 i = 0; i < Items; ++i) {
      sum += static_cast<S>(values[i]);
      if (!ends_at(i)) continue;
      keys[slot] = own_keys[i];
      sums[slot++] = sum;
      sum = S{};
    }
    const S open_sum = warp_scan_runs(sum, __ballot_sync(kFullWarp, ends > 0));
    const S from_lower_lanes = from_lane_below(open_sum, S{});
    if (ends > 0) sums[first_slot] += from_lower_lanes;
    return {__shfl_sync(kFullWarp, ends_so_far, kWarpSize - 1), __shfl_sync(kFullWarp, open_sum, kWarpSize - 1)};
  }

  // `before` covers all elements before the warp's.
  template <typename T>
  ACCY_INLINE void write(K* unique_keys, T* run_sums, u32 count, Runs<S> before) {
    if (lane_id() == 0 && count > 0) sums[0] += before.open_sum;
#pragma unroll 2
    for (u32 slot = lane_id(); slot < count; slot += kWarpSize) {
      (unique_keys + before.ended)[slot] = keys[slot];
      (run_sums + before.ended)[slot] = static_cast<T>(sums[slot]);
    }
  }

  K keys[Items * kWarpSize];
  S sums[Items * kWarpSize];
};

// A thread's elements must fit in its registers.
template <typename K, typename T, u32 Items>
inline constexpr u32 kResidentThreads = (sizeof(K) + sizeof(T)) * Items > 144 ? 768 : 1024;

// Keys come as unsigned. Needs dynamic shared memory for a key and a sum for each element of the tile. A lone block
// needs no zeros in `words`.
template <typename K, typename T, u32 MaxThreads, u32 Items>
__global__ void __launch_bounds__(MaxThreads, resident_blocks(MaxThreads, kResidentThreads<K, T, Items>))
    sum_runs(K* unique_keys, T* sums, u64* runs, const K* keys, const T* values, u64 extent, u64* words) {
  follow_previous_kernel();
  using S = SumOf<T>;
  __shared__ Runs<S> of_warps[kWarpSize];
  scan::LookBackCarry<Runs<S>, RunsFormat<S>> carry(words);
  const u32 index = gridDim.x == 1 ? 0 : carry.take_tile();
  const bool is_last = index == gridDim.x - 1;

  // The padding ends the last run, and never ends its own.
  const K padding = is_last && extent > 0 ? ~keys[extent - 1] : 0;
  const scan::Tile<K, Items / Packet<K>::kSize> key_tile(keys, extent, index, padding, true);
  const scan::Tile<T, Items / Packet<T>::kSize> value_tile(values, extent, index, T{}, true);
  const u64 warp_end = key_tile.begin + key_tile.warp_position() + Items * kWarpSize;
  const K key_after_warp = warp_end < extent ? keys[warp_end] : padding;

  auto& staged = dynamic_shared<StagedRuns<K, S, Items>>()[warp_id()];
  K own_keys[Items];
  T own_values[Items];
  deal_consecutively(key_tile, staged.keys, own_keys);
  deal_consecutively(value_tile, staged.sums, own_values);
  const K key_above = __shfl_down_sync(kFullWarp, own_keys[0], 1);
  const Runs<S> own = staged.stage(own_keys, lane_id() == kWarpSize - 1 ? key_after_warp : key_above, own_values);
  if (lane_id() == 0) of_warps[warp_id()] = own;
  __syncthreads();

  // The first warp has none before it. It finds the tile's total instead, which only it needs.
  const u32 warps = warp_id() == 0 ? blockDim.x / kWarpSize : warp_id();
  const Runs<S> joined = join_lanes(lane_id() < warps ? of_warps[lane_id()] : Runs<S>{});
  carry.announce(joined);
  const Runs<S> earlier_tiles = carry.before_in_order(joined, [](Runs<S> tiles) { return join_lanes(tiles); });
  if (is_last && threadIdx.x == 0) *runs = earlier_tiles.ended + joined.ended;
  staged.write(unique_keys, sums, static_cast<u32>(own.ended), warp_id() == 0 ? earlier_tiles : earlier_tiles + joined);
}

}  // namespace accy::reduce
