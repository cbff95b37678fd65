// A row of coo_to_csr.
#pragma once

#include <algorithm>

#include "inputs.hpp"

namespace accy::bench {

// Of the entries. Matrix Market files list them by columns.
enum class Order { kSorted, kByColumns, kShuffled };

struct Conversion {
  // Whether these arrays hold the matrix, with its duplicates summed.
  bool is_right(const std::int32_t* offsets, const std::int32_t* columns, const float* sums) const {
    return std::equal(expected.row_ptr.begin(), expected.row_ptr.end(), offsets) &&
           std::equal(expected.cols.begin(), expected.cols.end(), columns) &&
           std::equal(expected.values.begin(), expected.values.end(), sums);
  }
  bool outputs_are_right() const {
    return is_right(row_ptr.read().data(), csr_cols.read().data(), csr_values.read().data());
  }

  Matrix expected;
  std::uint32_t nnz;
  Buffer<std::int32_t> row_indices;
  Buffer<std::int32_t> cols;
  Buffer<float> values;
  Buffer<std::int32_t> row_ptr;
  Buffer<std::int32_t> csr_cols;
  Buffer<float> csr_values;
};

// cpu.cpp and gpu.cpp each define it.
void add_peers(Suite& suite, Row& row, const Conversion& job);

inline Matrix with_duplicates_summed(const Matrix& matrix) {
  Matrix summed{matrix.rows, matrix.columns};
  for (std::uint32_t row = 0; row < matrix.rows; ++row) {
    for (auto k = matrix.row_ptr[row]; k < matrix.row_ptr[row + 1]; ++k) {
      if (k == matrix.row_ptr[row] || matrix.cols[k] != matrix.cols[k - 1]) {
        summed.cols.push_back(matrix.cols[k]);
        summed.values.push_back(0);
      }
      summed.values.back() += matrix.values[k];
    }
    summed.row_ptr.push_back(summed.nnz());
  }
  return summed;
}

inline void measure_conversion(Suite& suite, Row& row, const Matrix& matrix, Order order) {
  std::vector<MatrixEntry> entries = entries_of(order == Order::kByColumns ? transposed(matrix) : matrix);
  if (order == Order::kShuffled) Random(1).shuffle(entries);
  std::vector<std::int32_t> row_indices, cols;
  std::vector<float> values;
  for (const MatrixEntry& entry : entries) {
    row_indices.push_back(entry.row);
    cols.push_back(entry.column);
    values.push_back(static_cast<float>(entry.value));
  }
  if (order == Order::kByColumns) std::swap(row_indices, cols);
  const std::uint32_t nnz = matrix.nnz();
  const Conversion job = {with_duplicates_summed(matrix),
                          nnz,
                          row.input(row_indices),
                          row.input(cols),
                          row.input(values),
                          row.output<std::int32_t>(matrix.rows + 1),
                          row.output<std::int32_t>(nnz),
                          row.output<float>(nnz)};
  row.accy("sparse.coo_to_csr", "dtype=f32",
           {job.row_ptr, job.csr_cols, job.csr_values, job.row_indices, job.cols, job.values, matrix.rows, nnz,
            matrix.columns},
           [&] { return job.outputs_are_right(); });
  add_peers(suite, row, job);
  row.measure();
}

}  // namespace accy::bench
