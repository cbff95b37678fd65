template <typename T>
__global__ void leaky_relu(T* y, const T* x, unsigned n, T slope) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] > 0 ? x[i] : slope * x[i];
}
