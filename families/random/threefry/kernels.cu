#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../normal.hpp"
#include "../thread_lane.cuh"

namespace accy::random {

template <typename T, bool Normal, u32 Rounds>
ACCY_INLINE Block<T> stream_pair(u64 seed, u32 counter_low, u32 counter_high) {
  const Threefry<ThreadLane, Rounds> cipher(static_cast<u32>(seed), static_cast<u32>(seed >> 32));
  return draw_pair<T, Normal, ThreadLane>(cipher(counter_low, counter_high));
}

// The element at `position` of the stream, on its own.
template <typename T, bool Normal, u32 Rounds>
ACCY_INLINE T stream_element(u64 seed, u64 position) {
  const Block<T> pair = stream_pair<T, Normal, Rounds>(seed, position >> 1, position >> 33);
  return position % 2 == 0 ? pair.first : pair.second;
}

// Writes a warp's `Rows` rows of 32 vectors, or the first `size` vectors of them, from `position` of the stream on.
// All their counters share one high half.
template <typename T, bool Normal, u32 Rounds, u32 Rows>
ACCY_INLINE void write_rows(Packet<T>* dst, u32 size, u64 seed, u64 position) {
  const u32 low = static_cast<u32>(position >> 1) + 2 * lane_id();
  const auto pair_at = [&](u32 block) { return stream_pair<T, Normal, Rounds>(seed, low + block, position >> 33); };
  Packet<T> vectors[Rows];
  ACCY_UNROLL
  for (u32 row = 0; row < Rows; ++row) {
    const Block<T> a = pair_at(2 * kWarpSize * row);
    const Block<T> b = pair_at(2 * kWarpSize * row + 1);
    vectors[row] = {{a.first, a.second, b.first, b.second}};
  }
  if (position % 2 != 0) {
    // Each vector starts one element later, and so ends with the first element of the next.
    const T beyond = pair_at(2 * kWarpSize * Rows).first;
    ACCY_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const T next_row = row + 1 < Rows ? vectors[(row + 1) % Rows][0] : beyond;
      const T next = __shfl_sync(kFullWarp, lane_id() == 0 ? next_row : vectors[row][0], (lane_id() + 1) % kWarpSize);
      vectors[row] = {{vectors[row][1], vectors[row][2], vectors[row][3], next}};
    }
  }
  ACCY_UNROLL
  for (u32 row = 0; row < Rows; ++row) {
    if (row * kWarpSize + lane_id() < size) dst[row * kWarpSize + lane_id()] = vectors[row];
  }
}

// The cipher alone takes about as long as the writes, so the loop keeps 64-bit arithmetic out of the rows.
template <typename T, bool Normal, u32 Rounds, u32 Threads, u32 Rows>
__global__ void __launch_bounds__(Threads) fill_stream(T* dst, u64 count, u64 seed, u64 offset) {
  follow_previous_kernel();
  constexpr u32 kSize = Packet<T>::kSize;
  constexpr u32 kWarps = Threads / kWarpSize;
  constexpr u32 kTile = Rows * kWarpSize;
  const AlignedSplit<u64> split = split_aligned(dst, count);

  const u64 stride = u64{gridDim.x} * kWarps * kTile;
  for (u64 tile = (u64{blockIdx.x} * kWarps + warp_id()) * kTile; tile < split.vectors; tile += stride) {
    const u32 size = static_cast<u32>(smaller<u64>(kTile, split.vectors - tile));
    const u64 first = split.head + tile * kSize;
    const u64 position = offset + first;
    if (static_cast<u32>(position >> 1) <= ~0u - 2 * kTile) {
      write_rows<T, Normal, Rounds, Rows>(as_vectors(dst + first), size, seed, position);
    } else {  // the low half of the counter wraps
      for (u32 i = lane_id(); i < size * kSize; i += kWarpSize)
        dst[first + i] = stream_element<T, Normal, Rounds>(seed, position + i);
    }
  }

  if (blockIdx.x == 0) {
    const u64 loose = threadIdx.x < split.head ? threadIdx.x : split.tail_begin + (threadIdx.x - split.head);
    if (loose < count) dst[loose] = stream_element<T, Normal, Rounds>(seed, offset + loose);
  }
}

}  // namespace accy::random
