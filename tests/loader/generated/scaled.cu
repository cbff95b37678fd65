__constant__ double scale;

extern "C" __global__ void scaled(double* y, unsigned* counts, unsigned long long twice_n, float factor) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (2ULL * i < twice_n) y[i] *= scale * factor;
  if (i == 0) counts[0] = gridDim.x;
}
