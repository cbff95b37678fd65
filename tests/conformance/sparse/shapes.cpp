// Every family on matrices of every shape.
#include <algorithm>
#include <numeric>

#include "formats.hpp"

namespace accy::conformance {
namespace {

using std::uint32_t;
using Lengths = std::vector<uint32_t>;

Lengths joined(std::initializer_list<Lengths> parts) {
  Lengths all;
  for (const Lengths& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

void check_lengths(const std::vector<SparseKernel>& kernels, const Lengths& lengths, uint32_t columns, Random& random) {
  const Matrix matrix = matrix_with_lengths(lengths, columns, random);
  INFO(matrix.rows, " rows, ", matrix.nnz(), " entries");
  for (const SparseKernel& sparse : kernels) check_matrix(sparse, matrix, random);
}

// Where the same code serves every entry, as on the CPU, or where threads are slow, as on the emulator.
std::vector<SparseKernel> tuned_kernels() { return all_kernels(on_cuda() ? "" : "structure=auto"); }

TEST_CASE("row counts around each boundary") {
  Random random = seeded();
  const auto kernels = all_kernels();
  for (const uint32_t rows : boundary_sizes({16, 128}, on_emulator() ? 260 : 1100)) {
    check_lengths(kernels, random.values<uint32_t>(rows, 0, 7), 50, random);
  }
}

TEST_CASE("row lengths around each boundary") {
  Random random = seeded();
  const auto kernels = all_kernels();
  for (const uint32_t length : boundary_sizes({4, 16, 128, 1024}, on_emulator() ? 1025 : 2100)) {
    check_lengths(kernels, Lengths(length > 200 ? 4 : 12, length), 300, random);
  }
}

TEST_CASE("random mixtures of empty, short and long rows") {
  Random random = seeded();
  const auto kernels = tuned_kernels();
  for (int round = 0; round < (on_cuda() ? 20 : 5); ++round) {
    Lengths lengths;
    for (int run = 0; run < 8; ++run) {
      const uint32_t longest = (1u << random.integer(0, 11)) - 1;
      const uint32_t rows = random.integer(1, std::min(300u, 4000 / (longest + 1)));
      lengths = joined({lengths, random.values<uint32_t>(rows, 0.5 * longest, longest)});
    }
    check_lengths(kernels, lengths, random.integer(1, 2000), random);
  }
}

TEST_CASE("a power law") {
  Random random = seeded();
  Matrix matrix = power_law_matrix(on_cuda() ? 100000 : 4000, 8, random.bits());
  matrix.values = whole_numbers(matrix.nnz(), random);
  for (const SparseKernel& sparse : tuned_kernels()) check_matrix(sparse, matrix, random);
}

TEST_CASE("a stencil, whose neighbouring rows have neighbouring columns") {
  Random random = seeded();
  const Matrix matrix = stencil_matrix(on_emulator() ? 40 : 150);
  for (const SparseKernel& sparse : tuned_kernels()) check_matrix(sparse, matrix, random);
}

TEST_CASE("bands of every width, whole and with flaws") {
  Random random = seeded();
  const auto kernels = kernels_of({Format::kCsr, Format::kEll, Format::kSell}, "structure=auto,threads=256");
  for (std::int32_t width = 1; width <= 10; ++width) {
    INFO(width, " diagonals");
    const std::int32_t rows = 150;
    Matrix band = matrix_with_lengths(Lengths(rows, width), rows, random);
    // The first and the last rows run off the ends of x.
    for (std::int32_t k = 0; k < rows * width; ++k) band.cols[k] = k / width + 3 * (k % width) - width;
    for (int flaws = 0; flaws < 3; ++flaws) {
      for (const SparseKernel& sparse : kernels) check_matrix(sparse, band, random);
      ++band.cols[random.integer(0, rows * width - 1)];
      if (width > 1) --band.row_ptr[random.integer(1, rows - 1)];
    }
  }
}

TEST_CASE("SpMM with an X and a Y that are too large for the caches") {
  Random random = seeded();
  const uint32_t side = on_emulator() ? 20 : 513;
  Matrix band = matrix_with_lengths(Lengths(side * side, 1), side * side, random);
  std::iota(band.cols.begin(), band.cols.end(), 0);
  const Matrix scattered = matrix_with_lengths(random.values<uint32_t>(side * 4, 0, 20), side * side, random);
  for (const SparseKernel& sparse : kernels_of({Format::kSpmm}, "structure=auto,dtype=f32,threads_x=32")) {
    check_matrix(sparse, band, random, 16);
    check_matrix(sparse, scattered, random, 5);
  }
}

TEST_CASE("giant rows, first, last, alone and side by side") {
  Random random = seeded();
  const auto kernels = tuned_kernels();
  check_lengths(kernels, {70000}, 40000, random);
  check_lengths(kernels, {20000, 0, 3, 9000, 9001, 1, 0, 20000}, 100, random);
}

TEST_CASE("enough entries that each warp takes several tiles") {
  Random random = seeded();
  const uint32_t entries = on_cuda() ? 2 * 256 * 256 * device().sm_count : 550000;
  const Lengths lengths = joined({random.values<uint32_t>(entries / 100, 0, 200), {entries / 10}, Lengths(5000, 1)});
  check_lengths(kernels_of({Format::kCsr, Format::kCoo}, "structure=auto,dtype=f32,threads=256"), lengths, 50000,
                random);
}

TEST_CASE("long runs of empty rows") {
  Random random = seeded();
  const auto kernels = tuned_kernels();
  // Longer than what a block or a CPU task takes.
  const Lengths empty(on_cuda() ? 10000 : on_cpu() ? 40000 : 3000, 0);
  check_lengths(kernels, joined({empty, {2, 0, 1}, empty, {5}, empty}), 9, random);
  check_lengths(kernels, joined({{700}, empty, {300}}), 9, random);
}

TEST_CASE("enough empty rows that each warp takes several windows of them") {
  Random random = seeded();
  const Lengths empty(32 * 256 * (on_cuda() ? device().sm_count : 8), 0);
  check_lengths(kernels_of({Format::kCsr}, "structure=auto,dtype=f32,threads=256"),
                joined({{700}, empty, {2, 0, 1}, empty}), 9, random);
}

TEST_CASE("each buffer may lie off its alignment") {
  Random random = seeded();
  const Matrix matrix = matrix_with_lengths(joined({random.values<uint32_t>(67, 0, 20), {600}}), 90, random);
  for (const SparseKernel& sparse : all_kernels()) {
    const uint32_t columns = sparse.format == Format::kSpmm ? 8 : 1;
    const Product product = product_for(sparse, matrix, whole_numbers(90 * columns, random), columns);
    check_product(sparse, product, ~0u);
    if (!sparse.has_structure("auto")) continue;
    for (unsigned buffer = 0; buffer < 5; ++buffer) check_product(sparse, product, 1 << buffer);
  }
}

TEST_CASE("SpMM at every width") {
  Random random = seeded();
  const Matrix matrix = matrix_with_lengths(joined({random.values<uint32_t>(21, 0, 9), {70, 0}}), 30, random);
  const Matrix skewed = matrix_with_lengths({3, 5000, 0, 0, 200, 90, 1, 2500, 0}, 30, random);
  for (const SparseKernel& sparse : kernels_of({Format::kSpmm})) {
    for (const uint32_t columns : {0, 1, 2, 3, 4, 5, 6, 8, 12, 15, 16, 17, 24, 32, 33, 48, 64, 66, 100, 136, 264}) {
      INFO(columns, " columns");
      check_matrix(sparse, matrix, random, columns);
      if (sparse.has_structure("auto") && (columns < 4 || columns % 11 == 0)) {
        check_matrix(sparse, skewed, random, columns);
      }
    }
  }
}

TEST_CASE("SpMM writes every row, where there are more than a grid's height reaches") {
  Random random = seeded();
  const Matrix matrix = matrix_with_lengths(random.values<uint32_t>(600000, 0, 1), 10, random);
  // The emulator would need 17 million threads at the default width.
  const char* const parameters = on_emulator() ? "threads_x=1,threads_y=8" : "dtype=f32,threads_x=32,threads_y=8";
  for (const SparseKernel& sparse : kernels_of({Format::kSpmm}, parameters)) check_matrix(sparse, matrix, random, 1);
}

TEST_CASE("real matrices" * real_data()) {
  Random random = seeded();
  for (const DataFile& file : data_files("matrices")) {
    INFO(file.name);
    const Matrix matrix = read_matrix_market(file.path);
    for (const SparseKernel& sparse : all_kernels(on_cuda() ? "" : "structure=auto,dtype=f32")) {
      if (sparse.format == Format::kCoo && !is_practical(sparse, matrix)) continue;  // row_thread is quadratic
      const uint32_t columns = sparse.format == Format::kSpmm ? 4 : 1;
      check_product(sparse, product_for(sparse, matrix, whole_numbers(matrix.columns * columns, random), columns));
    }
  }
}

}  // namespace
}  // namespace accy::conformance
