// A counting sort moves the points into their buckets, in no particular order within one. Threads then take the points
// in bucket order, so the lanes of a warp read nearly the same three runs.
#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../../scan/clear.cuh"
#include "../distance.hpp"
#include "counts.hpp"

namespace accy::spatial {

// One store moves it all, which matters where each store lands in a sector of its own.
struct alignas(16) Record {
  Packet<float, 2> position;
  u32 point;
  u32 bucket;
};

// A warp per point.
template <u32 Threads>
__global__ void __launch_bounds__(Threads)
    test_all_pairs(i32* neighbors, const float* x, const float* y, u32 count, float radius) {
  follow_previous_kernel();
  const u32 point = blockIdx.x * (Threads / kWarpSize) + warp_id();
  if (point >= count) return;
  const float own_x = x[point];
  const float own_y = y[point];
  const float limit = square(radius);
  u32 near = 0;
  const auto test = [&](u64 round) {
    near += within(own_x, own_y, (x + lane_id())[round * kWarpSize], (y + lane_id())[round * kWarpSize], limit);
  };
#pragma unroll 8
  for (u32 round = 0; round < count / kWarpSize; ++round) test(round);
  if (lane_id() < count % kWarpSize) test(count / kWarpSize);
  near = warp_reduce(near);
  if (lane_id() == 0) neighbors[point] = without_itself(near);
}

template <u32 Threads>
__global__ void __launch_bounds__(Threads)
    size_buckets(u32* sizes, const float* x, const float* y, u32 count, float radius, u32 bits) {
  follow_previous_kernel();
  const u32 point = blockIdx.x * Threads + threadIdx.x;
  if (point < count) atomicAdd(&sizes[PlaneGrid<1>(radius, bits).bucket({x[point], y[point]}, point)], 1u);
}

// Fills each bucket from its end, which leaves `ends` holding the starts.
template <u32 Threads>
__global__ void __launch_bounds__(Threads)
    fill_buckets(Record* records, u32* ends, const float* x, const float* y, u32 count, float radius, u32 bits) {
  follow_previous_kernel();
  const PlaneGrid<1> grid(radius, bits);
  const u32 point = blockIdx.x * Threads + threadIdx.x;
  if (point >= count) return;
  const Packet<float, 2> position{{x[point], y[point]}};
  const u32 bucket = grid.bucket({position[0], position[1]}, point);
  records[atomicSub(&ends[bucket], 1u) - 1] = {position, point, bucket};
}

// `Lanes` adjacent lanes share out a point's candidates.
template <u32 Threads, u32 Lanes>
__global__ void __launch_bounds__(Threads)
    test_near_buckets(i32* neighbors, const Record* records, const u32* starts, u32 count, float radius, u32 bits) {
  follow_previous_kernel();
  const PlaneGrid<1> grid(radius, bits);
  const float limit = square(radius);
  const u32 slot = blockIdx.x * (Threads / Lanes) + threadIdx.x / Lanes, lane = threadIdx.x % Lanes;
  const Record own = records[smaller(slot, count - 1)];

  const auto test = [&](const Record& record) -> u32 {
    const Packet<float, 2> other = record.position;
    return within(own.position[0], own.position[1], other[0], other[1], limit);
  };
  u32 near = 0;
  const auto test_run = [&](u32 begin, u32 end) {
    // Deeper unrolling would split the lanes of a warp over several loops.
    const Record* run = records + begin + lane;
    u32 left = (end - begin + (Lanes - 1 - lane)) / Lanes;
#pragma unroll 1
    for (; left >= 4; left -= 4, run += 4 * Lanes)
      near += test(run[0]) + test(run[Lanes]) + test(run[2 * Lanes]) + test(run[3 * Lanes]);
#pragma unroll 1
    for (; left > 0; --left, run += Lanes) near += test(*run);
  };
  for (u32 row = 0; row < 3; ++row) {
    const u32 first = grid.wrap(own.bucket + (row - 1) * grid.step(1) - 1);
    test_run(starts[first], starts[smaller(first + 3, grid.buckets())]);
    if (first + 3 > grid.buckets()) test_run(0, starts[grid.wrap(first + 3)]);
  }
  near = warp_reduce<Lanes>(near);
  if (slot < count && lane == 0) neighbors[own.point] = without_itself(near);
}

}  // namespace accy::spatial
