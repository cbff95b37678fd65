#include "step.h"

__global__ void walk(float2* points, const Step* steps, float2 origin, Step start) {
  const Step step = steps[blockIdx.x];
  const float length = static_cast<float>(step.count) * step.size[1];
  points[blockIdx.x] = {origin.x + length + start.size[0], origin.y + length + start.size[1]};
}
