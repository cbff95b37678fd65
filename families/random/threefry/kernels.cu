#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../thread_lane.cuh"

namespace accy::random {

// The element at `position` of the stream, on its own.
template <typename T, u32 Rounds>
ACCY_INLINE T stream_element(u64 seed, u64 position) {
  const Threefry<ThreadLane, Rounds> cipher(static_cast<u32>(seed), static_cast<u32>(seed >> 32));
  const Block<u32> block = cipher(static_cast<u32>(position >> 1), static_cast<u32>(position >> 33));
  return draw<T, ThreadLane>(position % 2 == 0 ? block.first : block.second);
}

// Writes a warp's `Rows` rows of 32 vectors, or the first `size` vectors of them, from `position` of the stream on.
// All their counters share one high half.
template <typename T, u32 Rounds, u32 Rows>
ACCY_INLINE void write_rows(Packet<T>* dst, u32 size, u64 seed, u64 position) {
  const Threefry<ThreadLane, Rounds> cipher(static_cast<u32>(seed), static_cast<u32>(seed >> 32));
  const u32 low = static_cast<u32>(position >> 1) + 2 * lane_id();
  const u32 high = static_cast<u32>(position >> 33);
  Packet<u32> words[Rows];
  ACCY_UNROLL
  for (u32 row = 0; row < Rows; ++row) {
    const Block<u32> a = cipher(low + 2 * kWarpSize * row, high);
    const Block<u32> b = cipher(low + 2 * kWarpSize * row + 1, high);
    words[row] = {{a.first, a.second, b.first, b.second}};
  }
  if (position % 2 != 0) {
    // Each vector starts one word later, and so ends with the first word of the next.
    const u32 beyond = cipher(low + 2 * kWarpSize * Rows, high).first;
    ACCY_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 next_row = row + 1 < Rows ? words[(row + 1) % Rows][0] : beyond;
      const u32 next = __shfl_sync(kFullWarp, lane_id() == 0 ? next_row : words[row][0], (lane_id() + 1) % kWarpSize);
      words[row] = {{words[row][1], words[row][2], words[row][3], next}};
    }
  }
  ACCY_UNROLL
  for (u32 row = 0; row < Rows; ++row) {
    Packet<T> results;
    ACCY_UNROLL
    for (u32 i = 0; i < results.kSize; ++i) results[i] = draw<T, ThreadLane>(words[row][i]);
    if (row * kWarpSize + lane_id() < size) dst[row * kWarpSize + lane_id()] = results;
  }
}

// The cipher alone takes about as long as the writes, so the loop keeps 64-bit arithmetic out of the rows.
template <typename T, u32 Rounds, u32 Threads, u32 Rows>
__global__ void __launch_bounds__(Threads) fill_stream(T* dst, u64 count, u64 seed, u64 offset) {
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
      write_rows<T, Rounds, Rows>(as_vectors(dst + first), size, seed, position);
    } else {  // the low half of the counter wraps
      for (u32 i = lane_id(); i < size * kSize; i += kWarpSize)
        dst[first + i] = stream_element<T, Rounds>(seed, position + i);
    }
  }

  if (blockIdx.x == 0) {
    const u64 loose = threadIdx.x < split.head ? threadIdx.x : split.tail_begin + (threadIdx.x - split.head);
    if (loose < count) dst[loose] = stream_element<T, Rounds>(seed, offset + loose);
  }
}

}  // namespace accy::random
