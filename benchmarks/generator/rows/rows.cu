template <typename T, typename Sum, int Lanes, int Threads, int Copy>
__global__ void multiply_rows(T* y, const int* row_ptr, const int* cols, const T* values, const T* x, int rows,
                              int nnz) {
  const long long thread = blockIdx.x * static_cast<long long>(Threads) + threadIdx.x, row = thread / Lanes;
  if (row >= rows) return;
  Sum sum = 0;
  for (int i = row_ptr[row] + thread % Lanes; i < min(row_ptr[row + 1], nnz); i += Lanes) {
    sum += static_cast<Sum>(values[i]) * static_cast<Sum>(x[cols[i]]);
  }
  for (int offset = Lanes / 2; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (thread % Lanes == 0) y[row] = static_cast<T>(sum);
}
