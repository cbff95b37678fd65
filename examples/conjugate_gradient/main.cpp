// Solves A x = b by conjugate gradients with a diagonal preconditioner, for a symmetric positive definite A. The matrix
// stays on the device. For brevity, the vector updates run on the host.
#include <accy/accy.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "command_line.hpp"
#include "testdata/matrix.hpp"

namespace {

using namespace accy::data;
using Vector = std::vector<double>;

constexpr double kTolerance = 1e-10;  // of the residual, relative to b
constexpr int kMostIterations = 20000;

class DeviceMatrix {
 public:
  DeviceMatrix(const accy::Bundle& bundle, const accy::Device& device, const Matrix& a)
      : spmv_(bundle, device, "sparse.spmv_csr", "dtype=f64"),
        row_ptr_(device, a.row_ptr),
        cols_(device, a.cols),
        values_(device, a.values),
        x_(device, a.rows),
        y_(device, a.rows),
        size_(a.rows),
        nnz_(a.nnz()) {}

  Vector times(const Vector& x) {
    x_.copy_from_host(x.data());
    spmv_(y_, row_ptr_, cols_, values_, x_, size_, nnz_, size_);
    return y_.to_host();
  }

 private:
  accy::Kernel spmv_;
  accy::Array<std::int32_t> row_ptr_, cols_;
  accy::Array<double> values_, x_, y_;
  std::uint32_t size_, nnz_;
};

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

Vector diagonal_of(const Matrix& a) {
  Vector diagonal(a.rows);
  for (const MatrixEntry& entry : entries_of(a)) {
    if (entry.row == entry.column) diagonal[entry.row] += entry.value;
  }
  return diagonal;
}

Vector solve(DeviceMatrix& a, const Vector& diagonal, const Vector& b) {
  const std::size_t size = b.size();
  Vector x(size), residual = b, scaled(size), direction(size);
  const double goal = kTolerance * kTolerance * dot(b, b);
  double previous = 1;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    if (dot(residual, residual) <= goal) {
      std::printf("converged in %d iterations\n", iteration);
      return x;
    }
    for (std::size_t i = 0; i < size; ++i) scaled[i] = residual[i] / diagonal[i];
    const double current = dot(residual, scaled);
    for (std::size_t i = 0; i < size; ++i) direction[i] = scaled[i] + current / previous * direction[i];
    previous = current;

    const Vector image = a.times(direction);
    const double curvature = dot(direction, image);
    if (!(curvature > 0 && current > 0)) throw std::runtime_error("the matrix is not positive definite");
    for (std::size_t i = 0; i < size; ++i) {
      x[i] += current / curvature * direction[i];
      residual[i] -= current / curvature * image[i];
    }
  }
  throw std::runtime_error("no convergence in " + std::to_string(kMostIterations) + " iterations");
}

Vector plain_product(const Matrix& a, const Vector& x) {
  Vector y(a.rows);
  for (const MatrixEntry& entry : entries_of(a)) y[entry.row] += entry.value * x[entry.column];
  return y;
}

void run(const CommandLine& line) {
  const Matrix matrix = line.file.empty() ? stencil_matrix(40) : read_matrix_market(line.file);
  const Matrix mirror = transposed(matrix);
  if (matrix.row_ptr != mirror.row_ptr || matrix.cols != mirror.cols || matrix.values != mirror.values) {
    throw std::runtime_error("the matrix is not symmetric");
  }

  const accy::Bundle bundle(BUNDLE_PATH);
  const accy::Device device(line.device(), bundle);
  std::printf("%u unknowns and %u entries, on %s\n", matrix.rows, matrix.nnz(), device.info().name);
  DeviceMatrix a(bundle, device, matrix);
  const Vector b = plain_product(matrix, Vector(matrix.rows, 1));
  const Vector x = solve(a, diagonal_of(matrix), b);

  if (!line.check) return;
  Vector residual = plain_product(matrix, x);
  for (std::size_t i = 0; i < b.size(); ++i) residual[i] -= b[i];
  const double norm = std::sqrt(dot(residual, residual)), scale = std::sqrt(dot(b, b));
  std::printf("residual by a plain product: %.1e, with |b| = %.1e\n", norm, scale);
  if (!(norm <= 10 * kTolerance * scale)) throw std::runtime_error("x does not solve the system");
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, "MATRIX.mtx", {}, run); }
