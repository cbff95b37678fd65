#include "matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "random.hpp"

namespace accy::data {

Matrix matrix_of(std::uint32_t rows, std::uint32_t columns, const std::vector<MatrixEntry>& entries) {
  std::vector<MatrixEntry> sorted = entries;
  std::stable_sort(sorted.begin(), sorted.end(), [](const MatrixEntry& a, const MatrixEntry& b) {
    return std::tie(a.row, a.column) < std::tie(b.row, b.column);
  });
  Matrix matrix{rows, columns, std::vector<std::int32_t>(rows + 1)};
  for (const MatrixEntry& entry : sorted) {
    ++matrix.row_ptr[entry.row + 1];
    matrix.cols.push_back(entry.column);
    matrix.values.push_back(entry.value);
  }
  std::partial_sum(matrix.row_ptr.begin(), matrix.row_ptr.end(), matrix.row_ptr.begin());
  return matrix;
}

std::vector<MatrixEntry> entries_of(const Matrix& matrix) {
  std::vector<MatrixEntry> entries;
  entries.reserve(matrix.nnz());
  for (std::int32_t row = 0; row < static_cast<std::int32_t>(matrix.rows); ++row) {
    for (std::int32_t k = matrix.row_ptr[row]; k < matrix.row_ptr[row + 1]; ++k) {
      entries.push_back({row, matrix.cols[k], matrix.values[k]});
    }
  }
  return entries;
}

Matrix transposed(const Matrix& matrix) {
  std::vector<MatrixEntry> entries = entries_of(matrix);
  for (MatrixEntry& entry : entries) std::swap(entry.row, entry.column);
  return matrix_of(matrix.columns, matrix.rows, entries);
}

Matrix stencil_matrix(std::uint32_t side) {
  Matrix matrix{side * side, side * side};
  matrix.cols.reserve(std::size_t{5} * matrix.rows);
  matrix.values.reserve(std::size_t{5} * matrix.rows);
  const auto add = [&](std::uint32_t column, double value) {
    matrix.cols.push_back(static_cast<std::int32_t>(column));
    matrix.values.push_back(value);
  };
  for (std::uint32_t row = 0; row < matrix.rows; ++row) {
    if (row >= side) add(row - side, -1);
    if (row % side > 0) add(row - 1, -1);
    add(row, 4);
    if (row % side + 1 < side) add(row + 1, -1);
    if (row + side < matrix.rows) add(row + side, -1);
    matrix.row_ptr.push_back(static_cast<std::int32_t>(matrix.nnz()));
  }
  return matrix;
}

Matrix power_law_matrix(std::uint32_t rows, double mean_row_length, std::uint64_t seed) {
  constexpr double kTail = 1.5;  // the share of rows longer than L falls as L^-kTail
  Random random(seed);
  Matrix matrix{rows, rows};
  for (std::uint32_t row = 0; row < rows; ++row) {
    const double drawn = mean_row_length * (kTail - 1) * (std::pow(1 - random.real(), -1 / kTail) - 1);
    const auto length = static_cast<std::uint32_t>(std::min<double>(drawn + random.real(), rows));
    for (std::uint32_t k = 0; k < length; ++k) {
      matrix.cols.push_back(static_cast<std::int32_t>(random.integer(0, rows - 1)));
    }
    std::sort(matrix.cols.end() - length, matrix.cols.end());
    matrix.row_ptr.push_back(static_cast<std::int32_t>(matrix.nnz()));
  }
  matrix.values = random.values<double>(matrix.nnz(), -1, 1);
  return matrix;
}

}  // namespace accy::data
