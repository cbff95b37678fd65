extern "C" __global__ void multiply(float* staged, const float* in, unsigned n, float a) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) staged[i] = a * in[i];
}

extern "C" __global__ void add(float* y, float* products, const float* staged, const float* bias, unsigned n,
                               unsigned bias_count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  products[i] = staged[i];
  y[i] += staged[i] + (bias == nullptr ? 100 : i < bias_count ? bias[i] : 0);
}
