// Macros as knobs, a header from an include folder, and constant memory.
#include <borders.h>

__constant__ float c_taps[2 * RADIUS + 1];
namespace settings {
__constant__ float c_bias;
}

extern "C" __global__ void convolveRows(float* result, const float* image, int width, int height) {
  const int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = settings::c_bias;
  for (int k = -RADIUS; k <= RADIUS; ++k) sum += c_taps[k + RADIUS] * image[y * width + clampToEdge(x + k, width)];
  result[y * width + x] = sum;
}
