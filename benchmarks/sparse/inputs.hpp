// The matrices of the sparse benchmarks, and their buffers in each format.
#pragma once

#include <array>
#include <optional>

#include "benchmark.hpp"
#include "testdata/padded_matrix.hpp"

namespace accy::bench {

enum class Format { kCsr, kCoo, kEll, kSell };

inline constexpr std::uint32_t kSliceSize = 32;

// Values and x are random quarters in [-1, 1]. Their sums are exact in any order, so one reference serves every dtype.
inline std::vector<double> random_quarters(std::size_t count, Random& random) {
  std::vector<double> quarters(count);
  for (double& quarter : quarters) quarter = 0.25 * random.integer(-4, 4);
  return quarters;
}

template <typename T>
std::array<T, 9> all_quarters() {
  std::array<T, 9> table;
  for (int i = 0; i < 9; ++i) table[i] = rounded<T>(0.25 * (i - 4));
  return table;
}

template <typename T>
std::vector<T> quarters_as(const std::vector<double>& quarters) {
  const auto table = all_quarters<T>();
  std::vector<T> result(quarters.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = table[static_cast<int>(4 * quarters[i] + 4)];
  return result;
}

// A matrix with a vector and their product.
struct Problem {
  explicit Problem(Matrix pattern) : matrix(std::move(pattern)), y(matrix.rows) {
    Random random(1);
    matrix.values = random_quarters(matrix.nnz(), random);
    x = random_quarters(matrix.columns, random);
    for (std::uint32_t row = 0; row < matrix.rows; ++row) {
      for (auto k = matrix.row_ptr[row]; k < matrix.row_ptr[row + 1]; ++k)
        y[row] += matrix.values[k] * x[matrix.cols[k]];
    }
  }

  // Padding included.
  std::uint64_t stored(Format format) const {
    if (format == Format::kCsr || format == Format::kCoo) return matrix.nnz();
    const std::uint32_t slice = format == Format::kEll ? matrix.rows : kSliceSize;
    std::uint64_t total = 0;
    for (std::uint32_t first = 0; first < matrix.rows; first += slice) {
      total += std::uint64_t{slice} * longest_row(matrix, first, std::min(matrix.rows, first + slice));
    }
    return total;
  }

  Matrix matrix;
  std::vector<double> x;
  std::vector<double> y;
};

// A diagonal with one full row, which holds half of the entries.
inline Matrix giant_row_matrix(std::uint32_t rows) {
  Matrix matrix;
  matrix.rows = matrix.columns = rows;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const bool is_full = row == rows / 2;
    for (auto column = is_full ? 0 : row; column < (is_full ? rows : row + 1); ++column) matrix.cols.push_back(column);
    matrix.row_ptr.push_back(matrix.nnz());
  }
  return matrix;
}

// As a mesh gives with three unknowns at each node: blocks of 3 by 3, at random near the diagonal.
inline Matrix mesh_matrix(std::int32_t nodes) {
  constexpr std::int32_t kGap = 200;
  Random random(1);
  Matrix matrix;
  matrix.rows = matrix.columns = 3 * nodes;
  for (std::int32_t node = 0; node < nodes; ++node) {
    std::vector<std::int32_t> cols;
    for (std::int32_t other = node - 3 * kGap; other < node + 3 * kGap; other += random.integer(1, kGap)) {
      if (other >= 0 && other < nodes) cols.insert(cols.end(), {3 * other, 3 * other + 1, 3 * other + 2});
    }
    for (int unknown = 0; unknown < 3; ++unknown) {
      matrix.cols.insert(matrix.cols.end(), cols.begin(), cols.end());
      matrix.row_ptr.push_back(matrix.nnz());
    }
  }
  return matrix;
}

// The matrix, then many empty rows.
inline Matrix with_empty_rows(Matrix matrix, std::uint32_t empty) {
  matrix.rows += empty;
  matrix.row_ptr.resize(matrix.rows + 1, matrix.nnz());
  return matrix;
}

template <typename T>
std::string dtype_name() {
  return (std::is_same_v<T, bf16> ? "bf" : "f") + std::to_string(8 * sizeof(T));
}

template <typename T, typename Index = std::int32_t>
struct SparseBuffers {
  Format format;
  Buffer<Index> structure;  // row_ptr, row_indices or slice_offsets
  Buffer<Index> cols;
  Buffer<T> values;
};

template <typename T, typename Index = std::int32_t>
SparseBuffers<T, Index> sparse_buffers(Row& row, const Matrix& matrix, Format format) {
  const auto input = [&](const std::vector<std::int32_t>& indices) {
    return row.input(std::vector<Index>(indices.begin(), indices.end()));
  };
  if (format == Format::kEll || format == Format::kSell) {
    const SlicedMatrix padded = sliced(matrix, format == Format::kEll ? matrix.rows : kSliceSize);
    return {format, input(padded.slice_offsets), input(padded.cols), row.input(quarters_as<T>(padded.values))};
  }
  std::vector<std::int32_t> row_indices;
  for (std::uint32_t r = 0; format == Format::kCoo && r < matrix.rows; ++r)
    row_indices.resize(matrix.row_ptr[r + 1], r);
  return {format, input(format == Format::kCoo ? row_indices : matrix.row_ptr), input(matrix.cols),
          row.input(quarters_as<T>(matrix.values))};
}

// Column c of X is x or -x, so that a wide product needs no reference of its own.
inline int sign_of_column(std::uint32_t column) { return column % 3 == 1 ? -1 : 1; }

template <typename T>
struct DenseBuffers {
  // Every element, or about a million spread evenly. `tolerance` is for a peer that rounds more than once.
  Check check(double tolerance = 0) const {
    return [*this, tolerance] {
      const std::vector<T> actual = y.read();
      for (std::size_t i = 0; i < actual.size(); i += actual.size() >> 20 | 1) {
        const double expected = widened(rounded<T>(problem->y[i / columns] * sign_of_column(i % columns)));
        if (!(std::fabs(widened(actual[i]) - expected) <= tolerance * (1 + std::fabs(expected)))) return false;
      }
      return true;
    };
  }

  const Problem* problem;
  std::uint32_t columns;
  Buffer<T> x;
  Buffer<T> y;
};

template <typename T>
DenseBuffers<T> dense_buffers(Row& row, const Problem& problem, Format format, std::uint32_t columns) {
  const auto table = all_quarters<T>();
  std::vector<T> x(problem.x.size() * columns);
  for (std::size_t i = 0; i < problem.x.size(); ++i) {
    const int quarters = static_cast<int>(4 * problem.x[i]);
    for (std::uint32_t c = 0; c < columns; ++c) x[i * columns + c] = table[4 + quarters * sign_of_column(c)];
  }
  const std::size_t size = problem.y.size() * columns;
  return {&problem, columns, row.input(x),
          format == Format::kCoo ? row.inout(std::vector<T>(size)) : row.output<T>(size)};
}

}  // namespace accy::bench
