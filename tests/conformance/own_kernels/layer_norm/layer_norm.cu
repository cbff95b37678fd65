// A pointer that may be null, and floats read as float4.
__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(0xffffffff, value, offset);
  return value;
}

template <bool KeepsMeans>
__global__ void layer_norm(float* y, float* means, const float4* x, int, int columns) {
  const float4* row = x + blockIdx.x * (columns / 4);
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns / 4; i += 32) {
    const float4 v = row[i];
    sum += v.x + v.y + v.z + v.w;
    squares += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  const float mean = warp_sum(sum) / columns, scale = rsqrtf(warp_sum(squares) / columns - mean * mean + 1e-5f);
  if (KeepsMeans && threadIdx.x == 0) means[blockIdx.x] = mean;
  __syncwarp();
  for (int i = threadIdx.x; i < columns; i += 32)
    y[blockIdx.x * columns + i] = (reinterpret_cast<const float*>(row)[i] - mean) * scale;
}
