template <typename T>
__global__ void axpy(T* y, const T* x, unsigned n, T a, int factor) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += factor * a * x[i];
}
