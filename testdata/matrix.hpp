// Sparse matrices, read from Matrix Market files or generated.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace accy::data {

// Compressed sparse rows. Columns ascend within a row, and duplicates are kept.
struct Matrix {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::vector<std::int32_t> row_ptr = {0};
  std::vector<std::int32_t> cols;
  std::vector<double> values;

  std::uint32_t nnz() const { return static_cast<std::uint32_t>(cols.size()); }
};

struct MatrixEntry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

Matrix matrix_of(std::uint32_t rows, std::uint32_t columns, const std::vector<MatrixEntry>& entries);
std::vector<MatrixEntry> entries_of(const Matrix& matrix);
Matrix transposed(const Matrix& matrix);

// Reads the coordinate format: real, integer or pattern (all ones); general, symmetric or skew-symmetric (mirrored).
// Throws std::runtime_error with the name, the line and the cause.
Matrix read_matrix_market(std::istream& text, const std::string& name);
Matrix read_matrix_market(const std::string& path);

// The 5-point Laplacian of a square grid: symmetric and positive definite, with side * side rows.
Matrix stencil_matrix(std::uint32_t side);

// A square matrix with about `mean_row_length` entries per row. Row lengths follow a power law, so that most are short
// or empty and a few are huge. Columns are uniform, and values lie in [-1, 1).
Matrix power_law_matrix(std::uint32_t rows, double mean_row_length, std::uint64_t seed);

}  // namespace accy::data
