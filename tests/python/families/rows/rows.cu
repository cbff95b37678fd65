template <typename T>
__global__ void summarise(T* summary, const T* table, unsigned columns, T scale) {
  const T* row = table + blockIdx.x * columns;
  T sum = 0;
  for (unsigned column = 0; column < columns; ++column) sum += row[column];
  summary[2 * blockIdx.x] = scale * sum;
  summary[2 * blockIdx.x + 1] = row[0];
}
