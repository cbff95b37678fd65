__device__ int weigh(int value, dim3 weights);

struct Rows {
  int* out;
  const int* in;
  long long count;
};

template <bool IsForHopper>
__global__ void difference(Rows rows, dim3 weights) {
#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
  static_assert(!IsForHopper, "this version is only for sm_90a");
#endif
  const long long stride = static_cast<long long>(gridDim.x) * blockDim.x;
  for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < rows.count; i += stride)
    rows.out[i] = weigh(rows.in[i] - rows.in[i - 1], weights);
}
