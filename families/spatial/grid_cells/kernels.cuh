#pragma once

#include <accy/memory.cuh>

#include "../grid.hpp"

namespace accy::spatial {

// A thread takes `Items` points, and loads them all before it stores.
template <u32 Threads, u32 Items>
__global__ void __launch_bounds__(Threads)
    find_cells(i32* cells, const float* x, const float* y, u32 count, float origin_x, float origin_y,
               float inv_cell_size, u32 dims_x, u32 dims_y) {
  follow_previous_kernel();
  const Grid grid{origin_x, origin_y, inv_cell_size, dims_x, dims_y};
  const u32 first = blockIdx.x * (Threads * Items) + threadIdx.x;
  u32 found[Items];
  ACCY_UNROLL
  for (u32 item = 0; item < Items; ++item) {
    const u32 point = smaller(first + item * Threads, count - 1);
    found[item] = grid.cell(x[point], y[point]);
  }
  ACCY_UNROLL
  for (u32 item = 0; item < Items; ++item) {
    if (first + item * Threads < count) cells[first + item * Threads] = found[item];
  }
}

}  // namespace accy::spatial
