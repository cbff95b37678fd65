// Vector types, and a struct passed by value.
#include "world.h"

__global__ void advance(float4* __restrict__ positions, const float4* __restrict__ velocities, const sim::World world,
                        unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 p = positions[i], v = velocities[i];
  const float dt = static_cast<float>(world.time_step), y = p.y + v.y * dt;
  positions[i] = make_float4(p.x + v.x * dt, world.has_floor ? fmaxf(y, world.floor) : y, p.z + v.z * dt, p.w);
}
