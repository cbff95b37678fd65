// A whole program: C library headers, a kernel with internal linkage, its launcher and main.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

namespace {

__global__ void reduce(int* values, int* total, int n) {
  extern __shared__ int partial[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < n ? values[i] : 0;
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

}  // namespace

int main(int argc, char** argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 1000;
  int *values, *total, result = 0;
  cudaMalloc(&values, n * sizeof(int));
  cudaMalloc(&total, sizeof(int));
  cudaMemset(values, 1, n * sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  reduce<<<(n + 255) / 256, 256, 256 * sizeof(int)>>>(values, total, n);
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  printf("<<< %d >>> (%s)\n", result, cudaGetErrorString(cudaGetLastError()));
  return EXIT_SUCCESS;
}
