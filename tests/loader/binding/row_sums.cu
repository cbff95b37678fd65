template <typename T>
__global__ void row_sums(T* sums, const T* table, const T* bias, unsigned rows, unsigned columns, T scale) {
  const unsigned row = blockIdx.x;
  if (row >= rows) return;
  T sum = 0;
  for (unsigned column = 0; column < columns; ++column) sum += table[row * columns + column];
  sums[row] = scale * sum + (bias != nullptr ? bias[row] : 0);
}
