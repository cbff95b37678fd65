// What is particular to plans. They also run all the tests of spmv_csr.
#include <algorithm>
#include <cmath>

#include "formats.hpp"
#include "run.hpp"

namespace accy::conformance {
namespace {

using std::int32_t;
using std::uint32_t;

// The row has an entry in column `row + offset`, by chance, for each offset.
Matrix banded_matrix(int32_t rows, const Indices& offsets, double fill, Random& random) {
  std::vector<MatrixEntry> entries;
  for (int32_t row = 0; row < rows; ++row) {
    for (const int32_t offset : offsets) {
      if (row + offset >= 0 && row + offset < rows && random.chance(fill)) entries.push_back({row, row + offset});
    }
  }
  Matrix matrix = matrix_of(rows, rows, entries);
  matrix.values = whole_numbers(matrix.nnz(), random);
  return matrix;
}

// With NaN and infinities in x, which must reach only the rows that read them, and stored zeros, which pass them on.
void check_with_special_values(const Matrix& matrix, Random& random) {
  for (const SparseKernel& sparse : planned_kernels()) {
    Product product = product_for(sparse, matrix, whole_numbers(matrix.columns, random));
    check_product(sparse, product);
    for (double& element : product.x) {
      if (random.chance(0.02)) element = random.chance(0.5) ? NAN : INFINITY;
    }
    for (double& value : product.values) {
      if (random.chance(0.1)) value = random.chance(0.5) ? 0.0 : -0.0;
    }
    check_product(sparse, product);
  }
}

TEST_CASE("plans of diagonals, full and with gaps") {
  Random random = seeded();
  for (const int32_t count : {1, 5, 6, 27, 32, 33}) {
    for (const double fill : {1.0, 0.9, 0.5}) {
      INFO(count, " diagonals, filled to ", fill);
      Indices offsets;
      for (int32_t i = 0; i < count; ++i) offsets.push_back(i % 3 + i / 3 * 7 - count);
      check_with_special_values(banded_matrix(count > 6 ? 203 : 1001, offsets, fill, random), random);
    }
  }
}

TEST_CASE("plans of so many diagonal rows that each thread takes several") {
  Random random = seeded();
  if (on_cuda()) check_with_special_values(stencil_matrix(800), random);
}

TEST_CASE("plans of a diagonal that is stored twice") {
  Random random = seeded();
  check_with_special_values(banded_matrix(300, {-1, 0, 0, 1}, 1, random), random);
}

TEST_CASE("plans whose columns just fit in 16 bits, or just do not") {
  Random random = seeded();
  for (const int32_t reach : {65534, 65535, 65536, 200000}) {
    Matrix matrix = matrix_with_lengths(random.values<uint32_t>(100, 2, 40), reach, random);
    for (uint32_t row = 0; row < matrix.rows; ++row) {
      matrix.cols[matrix.row_ptr[row]] = 0;
      matrix.cols[matrix.row_ptr[row + 1] - 1] = reach;
    }
    for (int32_t& column : matrix.cols) column += 7;
    matrix.columns = reach + 8;
    check_with_special_values(matrix, random);
  }
}

// A plan's parts have fixed room, so one that overflows spoils the next, or a guard zone.
TEST_CASE("plans that take the most room for each entry") {
  Random random = seeded();
  const uint32_t rows = on_emulator() ? 1000 : 9000;
  for (const uint32_t length : {1, 2, 7}) {
    check_with_special_values(matrix_with_lengths(std::vector(rows, length), 300000, random), random);
  }
  // Rows of which only some share a window.
  for (const uint32_t sharing : {2, 3, 4, 6, 8}) {
    Matrix matrix = matrix_with_lengths(std::vector(rows / 8, 24u), 24 * 64, random);
    for (uint32_t k = 0; k < matrix.nnz(); ++k) matrix.cols[k] = 64 * (k % 24) + 16 * (k / 24 % 16 / sharing % 4);
    check_with_special_values(matrix, random);
  }
}

TEST_CASE("plans of dense rows") {
  Random random = seeded();
  Matrix matrix = matrix_with_lengths(std::vector(12, 1100u), 1100, random);
  for (uint32_t k = 0; k < matrix.nnz(); ++k) matrix.cols[k] = static_cast<int32_t>(k % 1100);
  check_with_special_values(matrix, random);
}

TEST_CASE("plans too large for the caches, whose rows 16 bits cannot number") {
  if (on_emulator()) return;
  Random random = seeded();
  std::vector<uint32_t> lengths(2200000);
  for (uint32_t row = 0; row < lengths.size(); row += row < 1000000 ? 1 : 50) lengths[row] = random.integer(1, 3);
  lengths[7] = 200000;
  const Matrix matrix = matrix_with_lengths(lengths, 150000, random);
  for (const SparseKernel& sparse : planned_kernels()) {
    if (on_cuda() || sparse.kernel.parameter("dtype") == "f64") check_matrix(sparse, matrix, random);
  }
}

TEST_CASE("a plan from the CPU's baseline level makes y NaN at other levels and on other devices") {
  const Indices row_ptr = {0, 1}, cols = {0};
  const std::vector<float> ones = {1};
  std::vector<std::uint8_t> plan(12 * 2 + 4096);
  const accy_device_options options{.size = sizeof options, .max_cpu_level = ACCY_CPU_BASELINE};
  try {
    const accy::Kernel csr_plan(current_run().bundle, Device("cpu", &options), "sparse.csr_plan");
    csr_plan(Span(plan), Span(row_ptr), Span(cols), Span(ones), 1u, 1u, 1u);
  } catch (const Error& error) {
    REQUIRE(error.status() == ACCY_ERROR_NO_CODE);  // A bundle need not have that level.
    return;
  }
  std::vector<float> y = {0};
  Kernel::family("sparse.spmv_plan")(inout(y), in(plan), in(ones), 1u, 1u, 1u);
  CHECK((on_cpu() && device().cpu_level == ACCY_CPU_BASELINE ? y[0] == 1 : std::isnan(y[0])));
}

TEST_CASE("on the CPU, planning takes no workspace for threads that would have no task") {
  if (!on_cpu()) return;
  Random random = seeded();
  const Matrix matrix = matrix_with_lengths(std::vector(3000, 10u), 3000, random);
  const std::vector<float> values(matrix.nnz());
  std::vector<std::uint8_t> plan(12 * (matrix.nnz() + matrix.rows) + 4096);
  const auto workspace_with = [&](uint32_t threads) {
    const accy_thread_pool pool = {ACCY_HOST_ABI_VERSION, threads, nullptr, [](void*, uint64_t, accy_task, void*) {}};
    const accy_device_options options{.size = sizeof options, .pool = &pool};
    return accy::Kernel(current_run().bundle, Device("cpu", &options), "sparse.csr_plan")
        .workspace_size(Span(plan), Span(matrix.row_ptr), Span(matrix.cols), Span(values), matrix.rows, matrix.nnz(),
                        matrix.columns);
  };
  CHECK(workspace_with(1) < workspace_with(16));
  CHECK(workspace_with(16) == workspace_with(256));
}

TEST_CASE("a plan of other extents, of another dtype or of no kind makes y NaN") {
  Random random = seeded();
  const Kernel multiply = Kernel::family("sparse.spmv_plan", "dtype=f32");
  const Matrix matrix = matrix_with_lengths({3, 40000, 0, 5}, 40000, random);
  const uint32_t rows = matrix.rows, nnz = matrix.nnz(), columns = matrix.columns;
  const auto count_nans = [&](const std::vector<std::uint8_t>& plan, uint32_t r, uint32_t n, uint32_t c) {
    std::vector<float> y(r, 1);
    multiply(inout(y), in(plan), in(std::vector<float>(c, 1)), r, n, c);
    return std::ranges::count_if(y, [](float sum) { return std::isnan(sum); });
  };
  for (const SparseKernel& sparse : planned_kernels()) {
    std::vector<std::uint8_t> plan = plan_for(sparse, product_for(sparse, matrix, Doubles(columns)));
    CHECK(count_nans(plan, rows, nnz, columns) == (sparse.kernel.parameter("dtype") == "f32" ? 0 : rows));
    CHECK(count_nans(plan, rows - 1, nnz, columns) == rows - 1);
    CHECK(count_nans(plan, rows, nnz - 1, columns) == rows);
    CHECK(count_nans(plan, rows, nnz, columns + 1) == rows);
    for (const std::uint8_t byte : {0, 0xff}) {
      std::ranges::fill(plan, byte);
      CHECK(count_nans(plan, rows, nnz, columns) == rows);
    }
  }
}

}  // namespace
}  // namespace accy::conformance
