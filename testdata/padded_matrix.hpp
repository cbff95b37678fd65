// The padded sparse formats. Padding has the column -1 and the value `padding`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "matrix.hpp"

namespace accy::data {

// SELL: each slice of rows is stored slot by slot, padded to its longest row. With one slice of all rows, it is ELL.
struct SlicedMatrix {
  std::vector<std::int32_t> slice_offsets = {0};
  std::vector<std::int32_t> cols;
  std::vector<double> values;
};

inline std::uint32_t longest_row(const Matrix& matrix, std::uint32_t first, std::uint32_t last) {
  std::int32_t longest = 0;
  for (auto row = first; row < last; ++row) longest = std::max(longest, matrix.row_ptr[row + 1] - matrix.row_ptr[row]);
  return static_cast<std::uint32_t>(longest);
}

inline SlicedMatrix sliced(const Matrix& matrix, std::uint32_t slice_size, double padding = 0) {
  SlicedMatrix result;
  for (std::uint32_t first = 0; first < matrix.rows; first += slice_size) {
    const std::uint32_t last = std::min(matrix.rows, first + slice_size);
    const std::size_t end = result.slice_offsets.back() + std::size_t{slice_size} * longest_row(matrix, first, last);
    result.slice_offsets.push_back(static_cast<std::int32_t>(end));
  }
  result.cols.assign(result.slice_offsets.back(), -1);
  result.values.assign(result.cols.size(), padding);
  for (std::uint32_t row = 0; row < matrix.rows; ++row) {
    std::size_t place = result.slice_offsets[row / slice_size] + row % slice_size;
    for (auto k = matrix.row_ptr[row]; k < matrix.row_ptr[row + 1]; ++k, place += slice_size) {
      result.cols[place] = matrix.cols[k];
      result.values[place] = matrix.values[k];
    }
  }
  return result;
}

}  // namespace accy::data
