// Ordinary kernels, as textbooks and tutorials write them. PoCL compiles this same text, through opencl.cpp's macros.
// All take the same arguments, and ignore those that they do not need.
#ifndef __OPENCL_VERSION__
#define ARGUMENTS float *y, const float *x, const float *w, const int *index, int n
#define SHARED
#endif

#ifdef __OPENCL_VERSION__
// OpenCL has no shuffles, so there the whole tree is in local memory.
#define DEFINE_BLOCK_REDUCTION(name, combine)                            \
  float name(float value, SHARED float* partial) {                       \
    __syncthreads();                                                     \
    partial[threadIdx.x] = value;                                        \
    for (int step = 128; step > 0; step /= 2) {                          \
      __syncthreads();                                                   \
      const int t = threadIdx.x;                                         \
      if (t < step) partial[t] = combine(partial[t], partial[t + step]); \
    }                                                                    \
    __syncthreads();                                                     \
    return partial[0];                                                   \
  }
#else
#define DEFINE_BLOCK_REDUCTION(name, combine)                                                            \
  __device__ float name(float value, float* partial) {                                                   \
    for (int step = 16; step > 0; step /= 2) value = combine(value, __shfl_down_sync(~0U, value, step)); \
    __syncthreads();                                                                                     \
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;                                        \
    __syncthreads();                                                                                     \
    value = partial[0];                                                                                  \
    for (int warp = 1; warp < 8; ++warp) value = combine(value, partial[warp]);                          \
    return value;                                                                                        \
  }
#endif
#define PLUS(a, b) ((a) + (b))
DEFINE_BLOCK_REDUCTION(block_sum, PLUS)
DEFINE_BLOCK_REDUCTION(block_max, fmaxf)

__global__ void saxpy(ARGUMENTS) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2.5F * x[i] + w[i];
}

__global__ void strided_add(ARGUMENTS) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] = x[i] + w[i];
}

__global__ void stencil(ARGUMENTS) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = i > 0 && i < n - 1 ? 0.25F * x[i - 1] + 0.5F * x[i] + 0.25F * x[i + 1] : 0;
}

__global__ void jacobi(ARGUMENTS) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || column >= n) return;
  const int i = row * n + column;
  const bool is_inside = row > 0 && column > 0 && row < n - 1 && column < n - 1;
  y[i] = is_inside ? 0.25F * (x[i - n] + x[i - 1] + x[i + 1] + x[i + n]) : x[i];
}

__global__ void tree_sum(ARGUMENTS) {
  __shared__ float partial[256];
  const unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? x[i] : 0;
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    if (t < step) partial[t] += partial[t + step];
    __syncthreads();
  }
  if (t == 0) y[blockIdx.x] = partial[0];
}

__global__ void shuffle_sum(ARGUMENTS) {
  __shared__ float partial[256];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float sum = block_sum(i < n ? x[i] : 0, partial);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__global__ void block_scan(ARGUMENTS) {
  __shared__ float sums[256];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  sums[t] = i < n ? x[i] : 0;
  for (int step = 1; step < 256; step *= 2) {
    __syncthreads();
    const float earlier = t >= step ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += earlier;
  }
  if (i < n) y[i] = sums[t];
}

// `n` is a multiple of 16.
__global__ void tiled_product(ARGUMENTS) {
  __shared__ float a[16][16];
  __shared__ float b[16][16];
  const int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    a[ty][tx] = x[row * n + tile + tx];
    b[ty][tx] = w[(tile + ty) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a[ty][k] * b[k][tx];
    __syncthreads();
  }
  y[row * n + column] = sum;
}

__global__ void transpose(ARGUMENTS) {
  __shared__ float tile[16][17];
  const int tx = threadIdx.x, ty = threadIdx.y;
  tile[ty][tx] = x[(blockIdx.y * 16 + ty) * n + blockIdx.x * 16 + tx];
  __syncthreads();
  y[(blockIdx.x * 16 + ty) * n + blockIdx.y * 16 + tx] = tile[tx][ty];
}

// A block for each row of `n`.
__global__ void softmax(ARGUMENTS) {
  __shared__ float partial[256];
  x += blockIdx.x * n;
  y += blockIdx.x * n;
  float most = -1e30F, sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) most = fmaxf(most, x[i]);
  most = block_max(most, partial);
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += y[i] = expf(x[i] - most);
  const float scale = 1 / block_sum(sum, partial);
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] *= scale;
}

// Each block writes its own 256 counts.
__global__ void histogram(ARGUMENTS) {
  __shared__ int counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    atomicAdd(&counts[index[i]], 1);
  __syncthreads();
  y[blockIdx.x * 256 + threadIdx.x] = counts[threadIdx.x];
}

// `index` holds the rows' starts, and then the columns.
__global__ void spmv(ARGUMENTS) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int k = index[row]; k < index[row + 1]; ++k) sum += w[k] * x[index[n + 1 + k]];
  y[row] = sum;
}

// The pull of `n` bodies on a line, whose number is a multiple of 256.
__global__ void nbody(ARGUMENTS) {
  __shared__ float places[256];
  __shared__ float masses[256];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float own = x[i];
  float pull = 0;
  for (int tile = 0; tile < n; tile += 256) {
    places[threadIdx.x] = x[tile + threadIdx.x];
    masses[threadIdx.x] = w[tile + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 256; ++j) {
      const float gap = places[j] - own, inverse = rsqrtf(gap * gap + 0.01F);
      pull += masses[j] * gap * inverse * inverse * inverse;
    }
    __syncthreads();
  }
  y[i] = pull;
}
