// An ordinary CUDA file with a launcher, built as an image.
#include <cuda_runtime.h>

__constant__ int weights[4];
extern constinit __shared__ __align__(16) unsigned staged[];

// Each block records what it finds in its shared memory, and then overwrites it.
template <int Threads>
__global__ void __launch_bounds__(Threads) peek(unsigned* __restrict__ found) {
  static __shared__ unsigned first[Threads];
  __shared__ alignas(64) unsigned second[Threads];
  if (reinterpret_cast<size_t>(second) % 64 != 0 || reinterpret_cast<size_t>(staged) % 16 != 0) __trap();
  found += 3 * (blockIdx.x * Threads + threadIdx.x);
  found[0] = first[threadIdx.x];
  found[1] = second[threadIdx.x];
  found[2] = staged[threadIdx.x];
  __syncthreads();
  first[threadIdx.x] = second[threadIdx.x] = staged[threadIdx.x] = 1;
}

extern "C" __global__ void read_weights(int* out) { out[threadIdx.x] = weights[threadIdx.x]; }

cudaError_t upload(const int* values, int** out, cudaStream_t stream) {
  cudaMalloc(out, sizeof(weights));
  cudaMemcpyToSymbol(weights, values, sizeof(weights));
  cudaFuncSetAttribute(peek<64>, cudaFuncAttributeMaxDynamicSharedMemorySize, 256);
  return cudaStreamSynchronize(stream);
}

#pragma GCC visibility push(default)
extern "C" int run_peek(const accy_host_call* call) { return accy::emulator::launch<&peek<64>>(*call); }
extern "C" int run_read_weights(const accy_host_call* call) { return accy::emulator::launch<&read_weights>(*call); }
extern "C" int copy_weights(const accy_host_call* call) {
  return accy::emulator::copy_to_symbol(&weights, sizeof(weights), *call);
}
#pragma GCC visibility pop
