#include "increment.cu"
#include "peers.hpp"

void launch_increment(unsigned* values, unsigned n, void* stream) {
  increment<<<(n + 31) / 32, 32, 0, static_cast<cudaStream_t>(stream)>>>(values, n);
}
