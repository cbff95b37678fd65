__global__ void handshake(int* flags) {
  atomicExch(&flags[0], 1);
  while (atomicAdd(&flags[1], 0) == 0) continue;
}
