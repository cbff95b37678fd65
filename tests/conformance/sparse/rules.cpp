// What the families promise for odd input that is well formed: empty matrices, padding and special values.
#include <algorithm>
#include <climits>
#include <cmath>

#include "formats.hpp"

namespace accy::conformance {
namespace {

using std::uint32_t;

bool has_offsets(const SparseKernel& sparse) { return sparse.format != Format::kCoo && sparse.format != Format::kEll; }

TEST_CASE("an empty row gives zero, whatever y held") {
  for (const SparseKernel& sparse : kernels_of({Format::kCsr, Format::kSpmm})) {
    check_same(run(sparse, {2, {0, 0, 1}, {0}, {2}, {3}}), {0, 6});
  }
}

TEST_CASE("a matrix that stores nothing needs no x") {
  for (const SparseKernel& sparse : all_kernels()) {
    check_same(run(sparse, product_for(sparse, matrix_of(3, 0, {}), {})), {0, 0, 0});
  }
}

TEST_CASE("entries with no rows are ignored") {
  Random random = seeded();
  const Indices cols(40000, 0);
  for (const SparseKernel& sparse : kernels_of({Format::kCsr, Format::kCoo, Format::kSell, Format::kSpmm})) {
    check_product(sparse, {0, has_offsets(sparse) ? Indices{0} : cols, cols, whole_numbers(cols.size(), random), {1}});
  }
}

TEST_CASE("COO adds a triangle in column order") {
  for (const SparseKernel& sparse : kernels_of({Format::kCoo})) {
    check_same(run(sparse, {3, {0, 1, 2, 1, 2, 2}, {0, 0, 0, 1, 1, 2}, Doubles(6, 1), {1, 1, 1}}), {1, 2, 3});
  }
}

TEST_CASE("COO takes its entries in any order") {
  Random random = seeded();
  const uint32_t rows = 50;
  const uint32_t nnz = on_emulator() ? 3000 : 100000;
  for (const SparseKernel& sparse : kernels_of({Format::kCoo})) {
    Product product = {rows,
                       random.values<std::int32_t>(nnz, 0, rows - 1),
                       random.values<std::int32_t>(nnz, 0, 9),
                       whole_numbers(nnz, random),
                       whole_numbers(10, random),
                       whole_numbers(rows, random)};
    check_product(sparse, product);
    std::sort(product.structure.begin(), product.structure.end());
    for (int swaps = 0; swaps < 3; ++swaps) {
      std::swap(product.structure[random.bits() % nnz], product.structure[random.bits() % nnz]);
    }
    check_product(sparse, product);
    std::reverse(product.structure.begin(), product.structure.end());
    check_product(sparse, product);
  }
}

TEST_CASE("padding adds nothing, wherever it stands and whatever it or x holds") {
  Random random = seeded();
  for (const SparseKernel& sparse : kernels_of({Format::kEll, Format::kSell})) {
    Product product = skewed_product(sparse, random);
    product.x.front() = product.x.back() = NAN;
    for (std::size_t k = 0; k < product.cols.size(); ++k) {
      if (product.cols[k] <= 0 || product.cols[k] == 63 || random.chance(0.2)) {
        product.cols[k] = random.chance(0.5) ? -1 : INT_MIN;
        product.values[k] = NAN;
      }
    }
    check_product(sparse, product);
  }
}

TEST_CASE("NaN and infinity stay in their own rows") {
  Random random = seeded();
  for (const SparseKernel& sparse : all_kernels()) {
    Product product = skewed_product(sparse, random);
    for (const double special : {NAN, INFINITY, -INFINITY}) product.values[random.integer(0, 500)] = special;
    check_product(sparse, product);
  }
}

TEST_CASE("fractions stay within a serial sum's error") {
  Random random = seeded();
  for (const SparseKernel& sparse : all_kernels()) {
    Product product = skewed_product(sparse, random);
    product.values = random.values<double>(product.values.size(), -1, 1);
    product.x = random.values<double>(product.x.size(), -1, 1);
    check_product(sparse, product);
  }
}

// Each row is its terms and their sum.
void check_rounding(const SparseKernel& sparse, const std::vector<std::pair<Doubles, double>>& rows) {
  std::vector<MatrixEntry> entries;
  Doubles expected;
  // Repeated, so that whole vectors and the leftovers both meet each case.
  for (int repeat = 0; repeat < 3; ++repeat) {
    for (const auto& [terms, sum] : rows) {
      for (const double term : terms) entries.push_back({static_cast<std::int32_t>(expected.size()), 0, term});
      expected.push_back(sum);
    }
  }
  check_same(run(sparse, product_for(sparse, matrix_of(expected.size(), 1, entries), {1})), expected);
}

TEST_CASE("f16 is summed in f32 and rounded once, to nearest") {
  const std::vector<std::pair<Doubles, double>> rows = {
      {{2048, 1}, 2048},          {{2048, 1, 1, 1}, 2052}, {{2048, 1, 0x1p-10}, 2050}, {{65504, 65504, -65504}, 65504},
      {{65504, 15}, 65504},       {{65504, 16}, INFINITY}, {{-0x1p-24}, -0x1p-24},     {{0x1p-14, -0x1p-24}, 0x3ffp-24},
      {{-INFINITY, 1}, -INFINITY}};
  for (const SparseKernel& sparse : all_kernels("dtype=f16")) {
    check_rounding(sparse, rows);
    check_same(run(sparse, product_for(sparse, matrix_of(2, 1, {{0, 0, 0x3p-24}, {1, 0, 0x5p-24}}), {0.5})),
               {0x2p-24, 0x2p-24});
  }
}

TEST_CASE("bf16 is summed in f32 and rounded once, to nearest") {
  constexpr double kLargest = 0x1.fep127;
  const std::vector<std::pair<Doubles, double>> rows = {{{256, 1}, 256},
                                                        {{256, 1, 1, 1}, 260},
                                                        {{256, 1, 0x1p-10}, 258},
                                                        {{-258, -1}, -260},
                                                        {{kLargest, 0x1p118}, kLargest},
                                                        {{kLargest, 0x1p119}, INFINITY},
                                                        {{-INFINITY, 1}, -INFINITY},
                                                        {{-INFINITY, INFINITY}, NAN},
                                                        {{NAN}, NAN}};
  for (const SparseKernel& sparse : kernels_of({Format::kCsr, Format::kCoo, Format::kSpmm}, "dtype=bf16")) {
    check_rounding(sparse, rows);
  }
}

TEST_CASE("subnormal f32 sums count, unless they are atomic") {
  const Matrix matrix = matrix_of(1, 1, {{0, 0, 0x1p-140}, {0, 0, 0x1p-148}});
  for (const SparseKernel& sparse : all_kernels("dtype=f32")) {
    if (sparse.format == Format::kCoo && !sparse.has_structure("row_thread")) continue;
    check_same(run(sparse, product_for(sparse, matrix, {0.5})), {0x1p-141 + 0x1p-149});
  }
}

TEST_CASE("unused entries after the last row leave CSR's bits alone") {
  Random random = seeded();
  for (const SparseKernel& sparse : kernels_of({Format::kCsr}, "dtype=f32")) {
    for (const uint32_t length : {2, 5, 10}) {
      Doubles x(64);
      for (double& element : x) element = static_cast<float>(random.real());
      Product product = product_for(sparse, matrix_with_lengths(std::vector(40, length), 64, random), x);
      product.cols.resize(product.cols.size() + 8, 0);
      product.values.resize(product.cols.size(), 1);
      const Doubles first = run(sparse, product);
      std::fill(product.cols.end() - 8, product.cols.end(), -1);
      check_same(run(sparse, product), first);
    }
  }
}

TEST_CASE("a sum that depends on its order gives the same bits on every run") {
  std::vector<MatrixEntry> entries(100000);
  for (std::int32_t k = 0; k < std::ssize(entries); ++k) entries[k] = {0, k, k % 2 != 0 ? 1 : k % 4 == 0 ? 1e8 : -1e8};
  const Matrix matrix = matrix_of(1, entries.size(), entries);
  for (const SparseKernel& sparse : all_kernels("dtype=f32")) {
    if ((sparse.format == Format::kCoo && !sparse.has_structure("row_thread")) || !is_practical(sparse, matrix))
      continue;
    const Product product = product_for(sparse, matrix, Doubles(matrix.columns, 1));
    const Doubles first = run(sparse, product);
    const bool is_quick = sparse.format == Format::kCsr && sparse.has_structure("auto") && !on_emulator();
    for (int again = 0; again < (is_quick ? 100 : 2); ++again) check_same(run(sparse, product), first);
  }
}

}  // namespace
}  // namespace accy::conformance
