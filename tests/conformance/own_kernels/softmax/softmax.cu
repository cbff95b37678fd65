// A cooperative launch: the whole grid meets between the sum and the division.
#include <cooperative_groups.h>

__global__ void softmax(float* y, const float* x, unsigned n, float* total) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  float sum = 0;
  for (unsigned i = grid.thread_rank(); i < n; i += grid.size()) sum += y[i] = expf(x[i]);
  atomicAdd(total, sum);
  grid.sync();
  for (unsigned i = grid.thread_rank(); i < n; i += grid.size()) y[i] /= *total;
}
