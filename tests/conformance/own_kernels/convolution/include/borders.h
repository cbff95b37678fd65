#pragma once

__device__ inline int clampToEdge(int i, int size) { return min(max(i, 0), size - 1); }
