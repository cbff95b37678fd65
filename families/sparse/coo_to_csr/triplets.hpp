// The conversion's input and output on the CPU.
#pragma once

#include "../rules.hpp"

namespace accy::sparse {

inline constexpr u32 kEntriesPerTask = 1 << 15;

template <typename T>
struct Triplets {
  const i32* row_indices;
  const i32* cols;
  const T* values;
  u32 rows;
  u32 nnz;
  u32 x_extent;
};

template <typename T>
struct Csr {
  i32* row_ptr;
  i32* cols;
  T* values;
};

}  // namespace accy::sparse
