template <typename T>
__global__ void echo(T* copy, T* scalar_copy, const T* data, unsigned n, T value) {
  for (unsigned i = 0; i < n; ++i) copy[i] = data[i];
  *scalar_copy = value;
}
