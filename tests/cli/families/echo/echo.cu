#include "pair.h"

__global__ void echo(Pair* pairs, float2* moved, unsigned long long* seeds, const float2* points, unsigned char n,
                     Pair pair, float2 shift, unsigned long long seed) {
  *pairs = pair;
  *seeds = seed;
  for (int i = 0; i < n; ++i) moved[i] = {points[i].x + shift.x, points[i].y + shift.y};
}
