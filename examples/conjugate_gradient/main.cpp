// Solves A x = b by conjugate gradients with a diagonal preconditioner, for a symmetric positive definite A that comes
// as triplets. The whole job runs on the device: until x is ready, the host reads back only the residual's norm.
#include <accy/accy.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "command_line.hpp"
#include "testdata/matrix.hpp"

namespace {

using namespace accy::data;
using Vector = std::vector<double>;
using Indices = std::vector<std::int32_t>;

constexpr double kTolerance = 1e-10;  // of the residual, relative to b
constexpr int kMostIterations = 20000;

// Entries in any order. Those in the same place add up.
struct Triplets {
  void add(std::int32_t row, std::int32_t column, double value) {
    rows.push_back(row);
    cols.push_back(column);
    values.push_back(value);
  }

  std::uint32_t size = 0;
  Indices rows, cols;
  Vector values;
};

struct DeviceMatrix {
  DeviceMatrix(const accy::Bundle& bundle, const accy::Device& device, const Triplets& a)
      : size(a.size), nnz(a.values.size()), row_ptr(device, size + 1), cols(device, nnz), values(device, nnz) {
    accy::Kernel coo_to_csr(bundle, device, "sparse.coo_to_csr", "dtype=f64");
    const accy::Array triplet_rows(device, a.rows), triplet_cols(device, a.cols);
    const accy::Array triplet_values(device, a.values);
    coo_to_csr(row_ptr, cols, values, triplet_rows, triplet_cols, triplet_values, size, nnz, size);
    device.synchronize();  // before the triplets are freed
  }

  std::uint32_t size;
  std::uint32_t nnz;  // of the triplets: where duplicates merge, the arrays end in padding
  accy::Array<std::int32_t> row_ptr, cols;
  accy::Array<double> values;
};

Vector solve(const accy::Bundle& bundle, const accy::Device& device, const DeviceMatrix& a, const Vector& b) {
  const std::uint32_t size = a.size;
  accy::Kernel csr_plan(bundle, device, "sparse.csr_plan", "dtype=f64");
  accy::Kernel spmv(bundle, device, "sparse.spmv_plan", "dtype=f64");
  accy::Kernel dot(bundle, device, "reduce.reduce", "op=dot,dtype=f64");
  accy::Kernel start(bundle, device, "cg.start"), advance(bundle, device, "cg.advance"),
      turn(bundle, device, "cg.turn");

  // `scaled` is the residual over the diagonal, and `image` is A times the direction.
  accy::Array<double> x(device, size), residual(device, b), diagonal(device, size), scaled(device, size);
  accy::Array<double> direction(device, size), image(device, size);
  accy::Array<double> slope(device, 1), previous_slope(device, 1), curvature(device, 1), squared_norm(device, 1);
  const auto residual_norm = [&] {
    dot(squared_norm, residual, residual, std::uint64_t{size});
    return std::sqrt(squared_norm.to_host()[0]);
  };

  accy::Array<std::uint8_t> plan(device, (sizeof(double) + 8) * (std::size_t{a.nnz} + size) + 4096);
  csr_plan(plan, a.row_ptr, a.cols, a.values, size, a.nnz, size);
  start(x, scaled, direction, diagonal, residual, a.row_ptr, a.cols, a.values, size, a.nnz);
  dot(slope, residual, scaled, std::uint64_t{size});
  double norm = residual_norm();
  const double goal = kTolerance * norm;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    if (!std::isfinite(norm)) throw std::runtime_error("the matrix is not positive definite");
    if (norm <= goal) {
      std::printf("converged in %d iterations\n", iteration);
      return x.to_host();
    }
    spmv(image, plan, direction, size, a.nnz, size);
    dot(curvature, direction, image, std::uint64_t{size});
    advance(x, residual, scaled, direction, image, diagonal, slope, curvature, size);
    std::swap(slope, previous_slope);
    dot(slope, residual, scaled, std::uint64_t{size});
    turn(direction, scaled, slope, previous_slope, size);
    norm = residual_norm();
  }
  throw std::runtime_error("no convergence in " + std::to_string(kMostIterations) + " iterations");
}

// A square net of springs whose left edge is tied down. As in finite elements, each spring adds its own entries.
Triplets spring_net(std::int32_t side) {
  Triplets a{.size = static_cast<std::uint32_t>(side * side)};
  const auto add_spring = [&](std::int32_t i, std::int32_t j) {
    const double stiffness = 1 + i % 7;
    a.add(i, i, stiffness);
    a.add(j, j, stiffness);
    a.add(i, j, -stiffness);
    a.add(j, i, -stiffness);
  };
  for (std::int32_t node = 0; node < side * side; ++node) {
    if (node >= side) add_spring(node, node - side);
    if (node % side > 0) {
      add_spring(node, node - 1);
    } else {
      a.add(node, node, 1);
    }
  }
  return a;
}

Triplets read_triplets(const std::string& path) {
  const Matrix matrix = read_matrix_market(path);
  const Matrix mirror = transposed(matrix);
  if (matrix.row_ptr != mirror.row_ptr || matrix.cols != mirror.cols || matrix.values != mirror.values) {
    throw std::runtime_error("the matrix is not symmetric");
  }
  Triplets a{.size = matrix.rows};
  for (const MatrixEntry& entry : entries_of(matrix)) a.add(entry.row, entry.column, entry.value);
  return a;
}

Vector plain_product(const Triplets& a, const Vector& x) {
  Vector y(a.size);
  for (std::size_t k = 0; k < a.values.size(); ++k) y[a.rows[k]] += a.values[k] * x[a.cols[k]];
  return y;
}

double plain_norm(const Vector& v) { return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0)); }

void run(const CommandLine& line) {
  const Triplets a = line.file.empty() ? spring_net(40) : read_triplets(line.file);
  const Vector b = plain_product(a, Vector(a.size, 1));

  const accy::Bundle bundle(BUNDLE_PATH);
  const accy::Device device(line.device(), bundle);
  std::printf("%u unknowns and %zu triplets, on %s\n", a.size, a.values.size(), device.info().name);
  const Vector x = solve(bundle, device, DeviceMatrix(bundle, device, a), b);

  if (!line.check) return;
  Vector residual = plain_product(a, x);
  for (std::size_t i = 0; i < b.size(); ++i) residual[i] -= b[i];
  const double norm = plain_norm(residual), scale = plain_norm(b);
  std::printf("residual by a plain product: %.1e, with |b| = %.1e\n", norm, scale);
  if (!(norm <= 10 * kTolerance * scale)) throw std::runtime_error("x does not solve the system");
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, "MATRIX.mtx", {}, run); }
