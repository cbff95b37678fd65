template <typename T, unsigned Threads>
__global__ void sum_blocks(T* sums, const T* values, unsigned n) {
  __shared__ T shared[Threads];
  T sum = 0;
  for (unsigned i = blockIdx.x * Threads + threadIdx.x; i < n; i += gridDim.x * Threads) sum += values[i];
  shared[threadIdx.x] = sum;
  for (unsigned half = Threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) shared[threadIdx.x] += shared[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = shared[0];
}
