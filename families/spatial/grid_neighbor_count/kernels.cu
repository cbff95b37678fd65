#include "../distance.hpp"
#include "../grid.hpp"

namespace accy::spatial {

template <typename Offset, u32 Threads>
__global__ void __launch_bounds__(Threads)
    count_listed_neighbors(i32* __restrict__ neighbors, const float* __restrict__ x, const float* __restrict__ y,
                           const i32* __restrict__ sorted_indices, const Offset* __restrict__ offsets, u32 count,
                           float origin_x, float origin_y, float inv_cell_size, u32 dims_x, u32 dims_y, u32 stride,
                           float radius) {
  const u32 point = blockIdx.x * Threads + threadIdx.x;
  if (point >= count) return;
  const Grid grid{origin_x, origin_y, inv_cell_size, dims_x, dims_y};
  const float own_x = x[point];
  const float own_y = y[point];
  const float limit = square(radius);
  u32 found = 0;
  for_each_run(grid, offsets, stride, count, own_x, own_y, [&](u32 begin, u32 end) {
    for (u32 slot = begin; slot < end; ++slot) {
      // A bad index stands for the point itself. With no branch, the gathers of several slots can overlap.
      const u32 listed = sorted_indices[slot];
      const u32 other = listed < count ? listed : point;
      found += within(own_x, own_y, x[other], y[other], limit) && other != point;
    }
  });
  neighbors[point] = found;
}

}  // namespace accy::spatial
