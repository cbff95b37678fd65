#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../predicate.hpp"

namespace accy::compaction {

// A warp takes `Segments` whole segments, so it needs no barrier, and has all their loads in flight at once.
template <Predicate P, typename T, u32 Length, u32 Segments, u32 Threads>
__global__ void __launch_bounds__(Threads) filter_segments(T* dst, const T* data, u32 extent, T threshold) {
  follow_previous_kernel();
  constexpr u32 kRows = Length / kWarpSize;
  const u32 first_segment = (blockIdx.x * (Threads / kWarpSize) + warp_id()) * Segments;
  const u32 first = first_segment * Length + lane_id();
  T values[Segments * kRows];
  ACCY_UNROLL
  for (u32 row = 0; row < Segments * kRows; ++row) {
    values[row] = first + row * kWarpSize < extent ? load_streaming(data + first + row * kWarpSize) : threshold;
  }
  ACCY_UNROLL
  for (u32 i = 0; i < Segments; ++i) {
    const u32 segment = first_segment + i;
    if (segment * Length >= extent) return;
    u32 count = 0;
    ACCY_UNROLL
    for (u32 row = 0; row < kRows; ++row) {
      const T value = values[i * kRows + row];
      const bool kept = survives<P>(value, threshold);
      const u32 ballot = __ballot_sync(kFullWarp, kept);
      if (kept) dst[segment * Length + count + ballot_rank(ballot)] = value;
      count += __popc(ballot);
    }
    if (lane_id() == 0) dst[extent + segment] = static_cast<T>(count);
  }
}

}  // namespace accy::compaction
