#include <algorithm>
#include <climits>
#include <cmath>
#include <map>

#include "numbers.hpp"

namespace accy::conformance::conversion {
namespace {

using std::int32_t;
using std::uint32_t;

struct Triplets {
  uint32_t rows;
  uint32_t columns;
  Indices row_indices;
  Indices cols;
  Doubles values;
};

struct Csr {
  Indices row_ptr;
  Indices cols;
  Numbers values;
};

std::vector<Kernel> converters() { return Kernel::every("sparse.coo_to_csr"); }

Csr convert(const Kernel& kernel, const Triplets& a) {
  const auto nnz = static_cast<uint32_t>(a.cols.size());
  const Numbers values(kernel, a.values);
  Csr csr = {Indices(a.rows + 1), Indices(nnz), values};
  kernel(out(csr.row_ptr), out(csr.cols), csr.values.output(), in(a.row_indices), in(a.cols), values.input(), a.rows,
         nnz, a.columns);
  return csr;
}

void check_conversion(const Kernel& kernel, const Triplets& a) {
  const Doubles values = Numbers(kernel, a.values).doubles();
  std::map<std::pair<int32_t, int32_t>, Sum> entries;
  for (std::size_t k = 0; k < values.size(); ++k) entries[{a.row_indices[k], a.cols[k]}].add(values[k]);
  Indices row_ptr, cols;
  std::vector<Sum> sums;
  for (const auto& [place, sum] : entries) {
    row_ptr.resize(place.first + 1, std::ssize(cols));
    cols.push_back(place.second);
    sums.push_back(sum);
  }
  row_ptr.resize(a.rows + 1, std::ssize(cols));
  cols.resize(values.size(), -1);
  sums.resize(values.size());

  const Csr csr = convert(kernel, a);
  check_same(csr.row_ptr, row_ptr);
  check_same(csr.cols, cols);
  csr.values.check_near(sums, false);
}

Triplets random_triplets(uint32_t rows, uint32_t columns, uint32_t nnz, Random& random) {
  return {rows, columns, random.values<int32_t>(nnz, 0, rows - 1), random.values<int32_t>(nnz, 0, columns - 1),
          random.values<double>(nnz, -1, 1)};
}

Triplets triplets_of(const Matrix& matrix) {
  Triplets a = {matrix.rows, matrix.columns, {}, matrix.cols, matrix.values};
  for (const MatrixEntry& entry : entries_of(matrix)) a.row_indices.push_back(entry.row);
  return a;
}

Triplets swapped(const Triplets& a) { return {a.columns, a.rows, a.cols, a.row_indices, a.values}; }

TEST_CASE("coo_to_csr: a small matrix and its transpose") {
  const Triplets a = {4, 3, {2, 0, 2, 2, 0, 0}, {1, 2, 0, 1, 0, 0}, {1, 2, 3, 4, 5, -5}};
  for (const Kernel& kernel : converters()) {
    const Csr csr = convert(kernel, a);
    check_same(csr.row_ptr, {0, 2, 2, 4, 4});
    check_same(csr.cols, {0, 2, 0, 1, -1, -1});
    check_same(csr.values.doubles(), {0, 2, 3, 5, 0, 0});
    check_same(convert(kernel, swapped(a)).cols, {0, 2, 2, 0, -1, -1});
    for (const uint32_t rows : {0, 5}) check_conversion(kernel, {rows, 0});
  }
}

TEST_CASE("coo_to_csr: entries and rows around each boundary") {
  Random random = seeded();
  for (const Kernel& kernel : converters()) {
    for (const uint32_t nnz : boundary_sizes({256, 1024, 3456, 4224, 16384}, on_emulator() ? 4300 : 33000)) {
      const Triplets a = random_triplets(random.integer(1, 300), random.integer(1, 300), nnz, random);
      check_conversion(kernel.shifted(random.integer(0, 3)), a);
    }
    for (const uint32_t rows : boundary_sizes({32, 256}, 600)) {
      check_conversion(kernel, random_triplets(rows, 9, 2 * rows, random));
    }
  }
}

TEST_CASE("coo_to_csr: extents from 1 to the most, with entries in the corners") {
  Random random = seeded();
  const uint32_t many_rows = on_emulator() ? 40000 : 3000000;
  for (const Kernel& kernel : converters()) {
    for (const auto& [rows, columns] :
         {std::pair<uint32_t, uint32_t>{1, 1}, {1, INT_MAX}, {many_rows, 1}, {many_rows, INT_MAX}, {257, 1 << 24}}) {
      Triplets a = random_triplets(rows, columns, on_emulator() ? 5000 : 40000, random);
      for (uint32_t corner = 0; corner < 8; ++corner) {
        a.row_indices[corner] = corner % 2 * (rows - 1);
        a.cols[corner] = corner / 2 % 2 * (columns - 1);
      }
      check_conversion(kernel, a);
    }
  }
}

TEST_CASE("coo_to_csr: a power law") {
  const Triplets a = triplets_of(power_law_matrix(on_emulator() ? 1000 : 12000, 9, seeded().bits()));
  for (const Kernel& kernel : converters()) check_conversion(kernel, a);
}

TEST_CASE("coo_to_csr: entries in order by rows or by columns, and all but in order") {
  Random random = seeded();
  Triplets ordered = triplets_of(stencil_matrix(on_emulator() ? 12 : 142));
  ordered.rows += 3;
  ordered.values = random.values<double>(ordered.values.size(), -1, 1);
  const std::size_t flaw = on_emulator() ? 256 : 1 << 15;  // where a CPU task starts
  Triplets repeated = ordered, exchanged = ordered;
  repeated.cols[flaw] = ordered.cols[flaw - 1];
  repeated.row_indices[flaw] = ordered.row_indices[flaw - 1];
  std::swap(exchanged.cols[0], exchanged.cols[1]);
  for (const Kernel& kernel : converters()) {
    for (const Triplets& a : {ordered, repeated, exchanged}) {
      check_conversion(kernel, a);
      check_conversion(kernel, swapped(a));
    }
    // A lone -0 comes out the same by either path.
    check_same(convert(kernel, {2, 2, {0, 1}, {0, 1}, {-0.0, 1}}).values.doubles(), {0, 1});
    check_same(convert(kernel, {2, 2, {1, 0}, {1, 0}, {1, -0.0}}).values.doubles(), {0, 1});
  }
}

TEST_CASE("coo_to_csr: special values stay in their own entries, and sums repeat") {
  Random random = seeded();
  Triplets a = random_triplets(20, 20, on_emulator() ? 6000 : 100000, random);
  for (double& value : a.values) value = std::ldexp(value, random.integer(-60, 60));
  for (const double special : {NAN, INFINITY, -INFINITY}) a.values[random.bits() % a.values.size()] = special;
  for (const Kernel& kernel : converters()) {
    check_conversion(kernel, a);
    check_same(convert(kernel, a).values.doubles(), convert(kernel.shifted(1), a).values.doubles());
  }
}

TEST_CASE("coo_to_csr: one index out of range spoils all the offsets") {
  Random random = seeded();
  for (const Kernel& kernel : converters()) {
    for (const int32_t stray : {-1, 50, 64, INT_MIN, INT_MAX}) {
      Triplets a = random_triplets(50, 50, stray != 50 ? 300 : on_emulator() ? 5000 : 70000, random);
      a.cols[random.bits() % a.cols.size()] = stray;
      for (const Triplets& wrong : {a, swapped(a)}) {
        const Csr csr = convert(kernel, wrong);
        check_same(csr.row_ptr, Indices(51, -1));
        check_same(csr.cols, Indices(a.cols.size(), -1));
        check_same(csr.values.doubles(), Doubles(a.cols.size(), 0));
      }
    }
    check_same(convert(kernel, {0, 0, {0}, {0}, {1}}).row_ptr, {-1});
  }
}

TEST_CASE("coo_to_csr: real matrices, transposed" * real_data()) {
  for (const DataFile& file : data_files("matrices")) {
    INFO(file.name);
    const Matrix matrix = read_matrix_market(file.path);
    if (on_emulator() && matrix.nnz() > 30000) continue;
    check_conversion(converters().front(), swapped(triplets_of(matrix)));
  }
}

}  // namespace
}  // namespace accy::conformance::conversion
