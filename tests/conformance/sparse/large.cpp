// Sizes at which an offset passes 31 or 32 bits.
#include "formats.hpp"

namespace accy::conformance {
namespace {

using std::int32_t;
using std::uint32_t;

constexpr uint32_t kMost = 0x7fffffff;

TEST_CASE("the most entries that an extent allows" * large()) {
  HugeArray<int32_t> cols(kMost);
  HugeArray<f16> values(kMost);
  cols.fill(0);
  values.fill(rounded<f16>(0));
  values.write(0, converted<f16>(Doubles{1}));
  values.write(kMost - 3, converted<f16>(Doubles{2, 4, 8}));
  const auto x = converted<f16>(Doubles(65536, 1));
  const Indices row_ptr = {0, kMost - 2, kMost - 2, kMost};
  std::vector<f16> y(3);

  Kernel::family("sparse.spmv_csr", "dtype=f16")(out(y), in(row_ptr), cols, values, in(x), 3u, kMost, 65536u);
  check_same(converted<double>(y), {3, 0, 12});
  Kernel::family("sparse.spmm_csr", "dtype=f16")(out(y), in(row_ptr), cols, values, in(x), 3u, kMost, 65536u, 1u);
  check_same(converted<double>(y), {3, 0, 12});
  Kernel::family("sparse.spmv_coo", "dtype=f16")(inout(y), cols, cols, values, in(x), 3u, kMost, 65536u);
  check_same(converted<double>(y), {18, 0, 12});

  y.resize(32);
  const Indices slice_offsets = {0, kMost};
  Doubles expected(32);
  expected[0] = 1, expected[28] = 2, expected[29] = 4, expected[30] = 8;
  Kernel::family("sparse.spmv_sell", "dtype=f16")(out(y), in(slice_offsets), cols, values, in(x), 32u, kMost, 65536u);
  check_same(converted<double>(y), expected);
}

TEST_CASE("ELL with more than 2^32 slots" * large()) {
  const uint32_t rows = 1 << 20;
  const uint32_t slots = 4097;
  const std::size_t last = std::size_t{rows} * slots - 1;
  HugeArray<int32_t> cols(last + 1);
  HugeArray<f16> values(last + 1);
  cols.fill(-1);
  cols.write(last, {0});
  values.write(last, converted<f16>(Doubles{2}));
  const auto x = converted<f16>(Doubles{3});
  std::vector<f16> y(rows);
  Kernel::family("sparse.spmv_ell", "dtype=f16")(out(y), cols, values, in(x), rows, slots, 1u);
  Doubles expected(rows);
  expected.back() = 6;
  check_same(converted<double>(y), expected);
}

TEST_CASE("SpMM with more than 2^32 elements in X and in Y" * large()) {
  const uint32_t rows = (1 << 20) + 1;
  const uint32_t columns = 4096;
  const std::size_t last_row = std::size_t{rows - 1} * columns;
  HugeArray<f16> x(last_row + columns);
  HugeArray<f16> y(last_row + columns);
  x.write(last_row, converted<f16>(Doubles(columns, 3)));
  Indices row_ptr(rows + 1);
  row_ptr.back() = 1;
  const Indices cols = {rows - 1};
  const auto values = converted<f16>(Doubles{2});
  Kernel::family("sparse.spmm_csr", "dtype=f16")(y, in(row_ptr), in(cols), in(values), x, rows, 1u, rows, columns);
  check_same(converted<double>(y.read(0, columns)), Doubles(columns, 0));
  check_same(converted<double>(y.read(last_row, columns)), Doubles(columns, 6));
}

}  // namespace
}  // namespace accy::conformance
