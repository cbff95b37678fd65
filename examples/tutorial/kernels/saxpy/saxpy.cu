__global__ void saxpy(float* y, const float* x, unsigned n, float a) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
