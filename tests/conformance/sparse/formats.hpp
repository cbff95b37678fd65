// Each format as raw arrays, which may be malformed, with a launch and a plain serial reference.
#pragma once

#include <optional>

#include "numbers.hpp"

namespace accy::conformance {

struct Product {
  std::uint32_t rows = 0;
  Indices structure;  // row_ptr, row_indices or slice_offsets; ELL has none
  Indices cols;
  Doubles values;
  Doubles x;
  Doubles y;  // what COO adds to; zeros if empty
  std::uint32_t columns = 1;
  // With i64 indices, INT_MIN and INT_MAX stand for numbers that need more than 32 bits, and have these low ones.
  std::uint32_t low_bits = 1;
};

enum class Format { kCsr, kCoo, kEll, kSell, kSpmm };

struct SparseKernel {
  Format format;
  Kernel kernel;
  // csr_plan, if the kernel is spmv_plan. The two stand in for spmv_csr's `auto`, and must pass all its tests.
  std::optional<Kernel> planner;

  bool is_padded() const { return format == Format::kEll || format == Format::kSell; }
  bool has_structure(const char* structure) const {
    return (planner ? "auto" : kernel.parameter("structure")) == structure;
  }
  std::uint32_t slice_size() const { return std::stoul(kernel.parameter("slice_size")); }
};

std::vector<SparseKernel> kernels_of(std::initializer_list<Format> formats, const std::string& parameters = "");
// Of spmv_plan, in each dtype.
std::vector<SparseKernel> planned_kernels();
// Of every format. On the CPU, only one of those that run the same code.
std::vector<SparseKernel> all_kernels(const std::string& parameters = "");

// The matrix in the kernel's format. Padding holds NaN. `x` has `columns` values per column of the matrix.
Product product_for(const SparseKernel& sparse, const Matrix& matrix, const Doubles& x, std::uint32_t columns = 1);

// False where the matrix would take the kernel too long: by its padding, or because the kernel is quadratic.
bool is_practical(const SparseKernel& sparse, const Matrix& matrix);

std::vector<std::uint8_t> plan_for(const SparseKernel& sparse, const Product& product, unsigned shifted = 0);

// Bit i of `shifted` moves the ith buffer one element off its alignment. Every NaN comes back as NAN.
Doubles run(const SparseKernel& sparse, const Product& product, unsigned shifted = 0);

// Within the error bound of a serial sum. Sums of small whole numbers have no error in any order, and must be exact.
void check_product(const SparseKernel& sparse, const Product& product, unsigned shifted = 0);

// With small whole numbers in x, and `columns` of them if the kernel is SpMM.
void check_matrix(const SparseKernel& sparse, const Matrix& matrix, Random& random, std::uint32_t columns = 4);

// From -3 to 3, but not 0, so that every entry counts.
Doubles whole_numbers(std::size_t count, Random& random);

// Random columns in no order, and whole numbers as values.
Matrix matrix_with_lengths(const std::vector<std::uint32_t>& lengths, std::uint32_t columns, Random& random);

// Large enough for several blocks, chunks and CPU tasks, with a row that they cut. x has 64 elements.
Product skewed_product(const SparseKernel& sparse, Random& random);

}  // namespace accy::conformance
