// Buffers that start as values other than zero, and a wide scalar in constant memory.
__constant__ double2 c_plane;

__global__ void draw(double* depths, unsigned short* labels, float* weights, unsigned drawn) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= drawn) return;
  depths[i] = c_plane.x + c_plane.y * i;
  labels[i] = i;
  weights[i] = 1;
}
