__global__ void stray(int* dst, int* src, int* spare, int buffer, int index) {
  while (buffer == 3 && *static_cast<volatile int*>(src) != 0) continue;
  (buffer == 0 ? dst : buffer == 1 ? src : spare)[index] = src[0] + 1;
}
