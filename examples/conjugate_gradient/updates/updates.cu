// The vector updates of conjugate gradients, with a thread for each unknown. They read the dot products from the
// device's memory, where reduce.reduce leaves them.

// Starts from x = 0, where the residual is b.
__global__ void start(double* x, double* scaled, double* direction, double* diagonal, const double* residual,
                      const int* row_ptr, const int* cols, const double* values, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  double own = 0;
  for (int k = row_ptr[i]; k < row_ptr[i + 1]; ++k) {
    if (cols[k] == i) own = values[k];
  }
  x[i] = 0;
  diagonal[i] = own;
  direction[i] = scaled[i] = residual[i] / own;
}

// Moves x to the lowest point along the direction. If the matrix has none, the residual becomes NaN.
__global__ void advance(double* x, double* residual, double* scaled, const double* direction, const double* image,
                        const double* diagonal, const double* slope, const double* curvature, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  const double step = *slope > 0 && *curvature > 0 ? *slope / *curvature : nan("");
  x[i] += step * direction[i];
  residual[i] -= step * image[i];
  scaled[i] = residual[i] / diagonal[i];
}

// Makes the next direction conjugate to all earlier ones.
__global__ void turn(double* direction, const double* scaled, const double* slope, const double* previous_slope,
                     unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) direction[i] = scaled[i] + *slope / *previous_slope * direction[i];
}
