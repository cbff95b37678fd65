__device__ int weigh(int value, dim3 weights) { return value * static_cast<int>(weights.x * weights.y * weights.z); }
