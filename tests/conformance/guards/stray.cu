__global__ void stray(int* dst, int* src, int* spare, int buffer, int index) {
  (buffer == 0 ? dst : buffer == 1 ? src : spare)[index] = src[0] + 1;
}
