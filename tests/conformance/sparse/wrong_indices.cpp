// A wrong index makes its row NaN, and leaves the other rows their sums.
#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "formats.hpp"

namespace accy::conformance {
namespace {

using std::int32_t;
using std::uint32_t;

void spoil(Indices& indices, int32_t extent, double share, Random& random) {
  const Indices bad = {-1, INT_MIN, INT_MAX, extent, extent + 1, -extent, 0, extent - 1};
  for (int32_t& index : indices) {
    if (random.chance(share)) index = bad[random.bits() % bad.size()];
  }
}

std::vector<SparseKernel> kernels_with_offsets(const std::string& parameters = "") {
  auto kernels = all_kernels(parameters);
  std::erase_if(kernels,
                [](const auto& sparse) { return sparse.format == Format::kCoo || sparse.format == Format::kEll; });
  return kernels;
}

uint32_t rows_per_offset(const SparseKernel& sparse) {
  return sparse.format == Format::kSell ? sparse.slice_size() : 1;
}

// Every term is 1, so a sum is the length of its row. Offsets and `slots` count whole slots for SELL.
Product product_of_ones(const SparseKernel& sparse, Indices offsets, uint32_t slots) {
  const uint32_t height = rows_per_offset(sparse);
  for (int32_t& offset : offsets) offset *= static_cast<int32_t>(height);
  const uint32_t rows = (offsets.size() - 1) * height;
  return {rows, offsets, Indices(std::size_t{slots} * height, 0), Doubles(std::size_t{slots} * height, 1), {1}};
}

void check_lengths(const SparseKernel& sparse, const Indices& offsets, uint32_t slots, const Doubles& lengths) {
  Doubles expected;
  for (const double length : lengths) expected.insert(expected.end(), rows_per_offset(sparse), length);
  check_same(run(sparse, product_of_ones(sparse, offsets, slots)), Numbers(sparse.kernel, expected).doubles());
}

TEST_CASE("a 1-based matrix gives NaN where it leaves x") {
  const Matrix matrix = matrix_of(3, 4, {{0, 1, 2}, {1, 2, 1}, {1, 3, 1}, {2, 2, 3}});
  for (const SparseKernel& sparse : all_kernels()) {
    check_same(run(sparse, product_for(sparse, matrix, {1, 2, 3})), {4, NAN, 9});
  }
}

TEST_CASE("a column out of range makes its row NaN") {
  Random random = seeded();
  for (const SparseKernel& sparse : all_kernels()) {
    Product product = skewed_product(sparse, random);
    for (const double share : {0.0002, 0.02}) {
      spoil(product.cols, 64, share, random);
      if (sparse.format == Format::kCoo) spoil(product.structure, product.rows, 10 * share, random);
      check_product(sparse, product);
    }
  }
}

TEST_CASE("an i64 index is wrong even if its low 32 bits are right") {
  Random random = seeded();
  const Matrix matrix = stencil_matrix(on_cpu() ? 40 : 12);
  for (const SparseKernel& sparse : kernels_of({Format::kCsr, Format::kCoo, Format::kSpmm}, "index_dtype=i64")) {
    for (int round = 0; round < (on_cpu() ? 100 : 12); ++round) {
      Product product = product_for(sparse, matrix, whole_numbers(matrix.columns, random));
      Indices& indices = round % 2 == 0 ? product.cols : product.structure;
      product.low_bits = std::exchange(indices[random.bits() % indices.size()], random.chance(0.5) ? INT_MIN : INT_MAX);
      check_product(sparse, product);
    }
  }
}

TEST_CASE("a column out of range whose value is 0 is padding, whatever x holds") {
  Random random = seeded();
  for (const SparseKernel& sparse : all_kernels()) {
    Product product = skewed_product(sparse, random);
    product.x.front() = product.x.back() = NAN;
    spoil(product.cols, 64, 0.3, random);
    for (std::size_t k = 0; k < product.cols.size(); ++k) {
      if (product.cols[k] == 0 || product.cols[k] == 63) product.cols[k] = 64;
      if (product.cols[k] < 0 || product.cols[k] > 63) product.values[k] = random.chance(0.5) ? 0.0 : -0.0;
    }
    check_product(sparse, product);
  }
}

TEST_CASE("with an empty x, every column is out of range") {
  Random random = seeded();
  const Matrix matrix = matrix_of(4, 6, {{0, 0, 1}, {1, 0, 0}, {1, 5, -0.0}, {3, 5, INFINITY}});
  for (const SparseKernel& sparse : all_kernels()) {
    check_same(run(sparse, product_for(sparse, matrix, {})), {NAN, 0, 0, NAN});
    Product product = skewed_product(sparse, random);
    product.x.clear();
    for (double& value : product.values) value = random.chance(0.01) ? value : 0;
    check_product(sparse, product);
  }
}

TEST_CASE("COO's padding leaves even a -0 in y as it was") {
  for (const SparseKernel& sparse : kernels_of({Format::kCoo}, "dtype=f32")) {
    check_same(run(sparse, {1, {0, 1, -1}, {1, 0, 1}, {0, NAN, 2}, {INFINITY}, {-0.0}}), {-0.0});
  }
}

TEST_CASE("SpMM makes the whole row NaN, at every width") {
  Random random = seeded();
  Matrix matrix = matrix_with_lengths({3, 4, 2, 5, 3000, 1, 2, 3}, 9, random);
  matrix.cols[4] = 9;
  matrix.cols[2000] = -1;
  matrix.values[2000] = 0;
  matrix.row_ptr[7] = matrix.row_ptr[6] - 1;
  for (const SparseKernel& sparse : kernels_of({Format::kSpmm}, "threads_x=32")) {
    for (const uint32_t columns : {2, 3, 8, 17, 66, 136}) check_matrix(sparse, matrix, random, columns);
  }
}

TEST_CASE("offsets that decrease or leave the entries make their own rows NaN") {
  for (const SparseKernel& sparse : kernels_with_offsets()) {
    check_lengths(sparse, {0, 3, 2, 5}, 5, {3, NAN, 3});
    check_lengths(sparse, {-1, 1, 3, 6}, 5, {NAN, 2, NAN});
    check_lengths(sparse, {1, 6, 6, 4, 4}, 5, {NAN, NAN, NAN, 0});
    check_lengths(sparse, {0, 0, 1}, 0, {0, NAN});
  }
}

TEST_CASE("rows that overlap keep their sums up to 1,024 terms, and beyond that only where they are nested") {
  for (const SparseKernel& sparse : kernels_with_offsets()) {
    if (rows_per_offset(sparse) > 32) continue;
    check_lengths(sparse, {0, 1024, 0, 1024, 0}, 1025, {1024, NAN, 1024, NAN});
    check_lengths(sparse, {0, 1025, 0, 1025}, 1025, {NAN, NAN, 1025});
    check_lengths(sparse, {9, 9, 9, 0, 1025, 1025}, 1025, {0, 0, NAN, NAN, 0});
    check_lengths(sparse, {0, 1025, 1030, 7, 1030}, 1030, {1025, 5, NAN, 1023});
  }
}

TEST_CASE("offsets that zigzag over all the entries give NaN, and not quadratic work") {
  const int32_t size = on_emulator() ? 1 << 12 : 1 << 16;
  for (const SparseKernel& sparse : kernels_with_offsets("dtype=f32")) {
    const int32_t slots = size / static_cast<int32_t>(rows_per_offset(sparse));
    if (slots <= 1024) continue;
    Indices offsets(slots + 1);
    for (int32_t i = 1; i < slots; i += 2) offsets[i] = slots;
    check_lengths(sparse, offsets, slots, Doubles(slots, NAN));
  }
}

TEST_CASE("offsets may start late, end early, leave the entries or cut a slot short") {
  Random random = seeded();
  for (const SparseKernel& sparse : kernels_with_offsets()) {
    Product product = skewed_product(sparse, random);
    const double stored = product.cols.size();
    for (const auto& [low, high] : {std::pair{0.3, 0.7}, {-1.0, 2.0}, {1.0, 1.0}}) {
      product.structure = random.values<int32_t>(product.structure.size(), low * stored, high * stored);
      std::sort(product.structure.begin(), product.structure.end());
      check_product(sparse, product);
    }
    product.structure.front() = INT_MIN;
    product.structure.back() = INT_MAX;
    check_product(sparse, product);
  }
}

TEST_CASE("offsets may be spoiled, reversed or shuffled") {
  Random random = seeded();
  for (const SparseKernel& sparse : kernels_with_offsets()) {
    Product product = skewed_product(sparse, random);
    for (int round = 0; round < 4; ++round) {
      spoil(product.structure, product.cols.size(), 0.03, random);
      if (round == 2) std::reverse(product.structure.begin(), product.structure.end());
      if (round == 3) random.shuffle(product.structure);
      check_product(sparse, product);
    }
  }
}

TEST_CASE("offsets may jump between a few levels") {
  Random random = seeded();
  for (const SparseKernel& sparse : kernels_with_offsets("structure=auto")) {
    Product product = skewed_product(sparse, random);
    for (const double jumps : {0.005, 0.05, 0.5}) {
      const Indices levels = random.values<int32_t>(3, 0, product.cols.size());
      int32_t level = 0;
      for (int32_t& offset : product.structure) {
        if (random.chance(jumps)) level = levels[random.integer(0, 2)];
        offset = level;
      }
      check_product(sparse, product);
    }
  }
}

// Such an offset misleads the searches that share out the work, far from where it stands.
TEST_CASE("one wrong offset among short and long rows, which warps and tasks cut") {
  Random random = seeded();
  for (const SparseKernel& sparse : kernels_with_offsets("structure=auto")) {
    if (rows_per_offset(sparse) > 7) continue;
    auto lengths = random.values<uint32_t>(random.integer(1100, 1400), 0, 6);
    for (uint32_t row = 0; row < lengths.size(); row += random.integer(1, 200))
      lengths[row] = random.integer(500, 5000);
    const Product intact =
        product_for(sparse, matrix_with_lengths(lengths, 40000, random), whole_numbers(40000, random));
    for (int round = 0; round < (on_cpu() ? 40 : 3); ++round) {
      Product product = intact;
      const uint32_t power = 1 << random.integer(0, 10);
      const uint32_t place = random.integer(0, product.structure.size() - 1) / power * power;
      const double stored = product.cols.size();
      product.structure[place] = random.integer(-0.1 * stored, 1.1 * stored);
      INFO("offset ", place, " is ", product.structure[place]);
      check_product(sparse, product);
    }
  }
}

TEST_CASE("a single offset may dip, wherever it stands") {
  Random random = seeded();
  const Matrix matrix = matrix_with_lengths(std::vector<uint32_t>(260, 2), 9, random);
  for (const SparseKernel& sparse : kernels_of({Format::kCsr}, "structure=auto,dtype=f32")) {
    Product product = product_for(sparse, matrix, whole_numbers(9, random));
    for (const uint32_t row : boundary_sizes({64, 128}, matrix.rows)) {
      for (const int32_t dip : {0, 50, 150}) {
        std::fill(product.structure.begin() + 1, product.structure.end(), matrix.nnz());
        product.structure[row] = dip;
        check_product(sparse, product);
      }
    }
  }
}

}  // namespace
}  // namespace accy::conformance
