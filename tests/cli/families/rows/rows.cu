__global__ void add_lengths(int* result, const int* offsets, const int* table, const int* bias, unsigned rows,
                            unsigned columns) {
  for (unsigned r = blockIdx.x; r < rows; r += gridDim.x) {
    for (unsigned c = threadIdx.x; c < columns; c += blockDim.x) {
      result[r * columns + c] = table[r * columns + c] + offsets[r + 1] - offsets[r] + (bias ? bias[c] : 0);
    }
  }
}
