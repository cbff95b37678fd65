#include "formats.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "common/padded_matrix.hpp"

namespace accy::conformance {
namespace {

using std::uint32_t;

constexpr const char* kFamilies[] = {"sparse.spmv_csr", "sparse.spmv_coo", "sparse.spmv_ell", "sparse.spmv_sell",
                                     "sparse.spmm_csr"};

// Calls add(row, column, entry) for each entry that counts, by the rules of the format.
void for_each_term(const SparseKernel& sparse, const Product& product, long x_extent,
                   const std::function<void(long, long, long)>& add) {
  const long stored = std::ssize(product.cols);
  if (sparse.format == Format::kCoo) {
    for (long k = 0; k < stored; ++k) {
      const long row = product.structure[k];
      const long column = product.cols[k];
      if (row >= 0 && row < product.rows && column >= 0 && column < x_extent) add(row, column, k);
    }
    return;
  }
  const bool is_ell = sparse.format == Format::kEll;
  const bool is_sell = sparse.format == Format::kSell;
  const long step = is_ell ? product.rows : is_sell ? sparse.slice_size() : 1;
  for (long row = 0; row < product.rows; ++row) {
    const long end = is_ell ? stored : std::clamp<long>(product.structure[row / step + 1], 0, stored);
    const long start = is_ell ? 0 : std::clamp<long>(product.structure[row / step], 0, end);
    for (long k = start + row % step; k < end; k += step) {
      if ((is_ell || is_sell) && product.cols[k] < 0) continue;
      add(row, std::clamp<long>(product.cols[k], 0, x_extent - 1), k);
    }
  }
}

uint32_t x_extent_of(const Product& product) { return product.columns == 0 ? 1 : product.x.size() / product.columns; }

Numbers initial_y(const SparseKernel& sparse, const Product& product) {
  return {sparse.kernel, product.y.empty() ? Doubles(std::size_t{product.rows} * product.columns) : product.y};
}

std::vector<Sum> reference(const SparseKernel& sparse, const Product& product) {
  const Doubles values = Numbers(sparse.kernel, product.values).doubles();
  const Doubles x = Numbers(sparse.kernel, product.x).doubles();
  const Doubles y = initial_y(sparse, product).doubles();
  std::vector<Sum> sums(y.size());
  if (sparse.format == Format::kCoo) {
    for (std::size_t row = 0; row < y.size(); ++row) sums[row].add(y[row]);
  }
  const long columns = product.columns;
  for_each_term(sparse, product, x_extent_of(product), [&](long row, long column, long k) {
    for (long i = 0; i < columns; ++i) {
      sums[row * columns + i].add(static_cast<long double>(values[k]) * x[column * columns + i]);
    }
  });
  return sums;
}

Numbers launch(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  const Numbers values(sparse.kernel, product.values);
  const Numbers x(sparse.kernel, product.x);
  Numbers y = initial_y(sparse, product);
  std::vector<Argument> arguments = {sparse.format == Format::kCoo ? y.updated() : y.output()};
  if (sparse.format != Format::kEll) arguments.push_back(in(product.structure));
  arguments.insert(arguments.end(), {in(product.cols), values.input(), x.input()});
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i].shift = shifted >> i & 1;

  const uint32_t stored = product.cols.size();
  const uint32_t size = sparse.format == Format::kEll ? stored / std::max(product.rows, 1u) : stored;
  arguments.insert(arguments.end(), {product.rows, size, x_extent_of(product)});
  if (sparse.format == Format::kSpmm) arguments.emplace_back(product.columns);
  sparse.kernel.launch(arguments);
  return y;
}

bool are_small_and_whole(const Doubles& numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [](double number) {
    return std::isnan(number) || (std::fabs(number) <= 4 && number == int(number));
  });
}

}  // namespace

std::vector<SparseKernel> kernels_of(std::initializer_list<Format> formats, const std::string& parameters) {
  std::vector<SparseKernel> kernels;
  for (const Format format : formats) {
    for (const Kernel& kernel : Kernel::every(kFamilies[static_cast<int>(format)], parameters)) {
      kernels.push_back({format, kernel});
    }
  }
  return kernels;
}

std::vector<SparseKernel> all_kernels(const std::string& parameters) {
  auto kernels = kernels_of({Format::kCsr, Format::kCoo, Format::kEll, Format::kSell, Format::kSpmm}, parameters);
  // On the CPU the launch shape means nothing, and the simple structures differ from auto alike in every dtype.
  std::set<std::string> seen;
  std::erase_if(kernels, [&](const SparseKernel& sparse) {
    const std::string code = sparse.has_structure("auto") ? sparse.kernel.parameter("dtype") : "simple";
    return on_cpu() &&
           !seen.insert(kFamilies[static_cast<int>(sparse.format)] + code + sparse.kernel.parameter("slice_size"))
                .second;
  });
  return kernels;
}

Product product_for(const SparseKernel& sparse, const Matrix& matrix, const Doubles& x, uint32_t columns) {
  if (sparse.format == Format::kEll || sparse.format == Format::kSell) {
    SlicedMatrix padded = sliced(matrix, sparse.format == Format::kEll ? matrix.rows : sparse.slice_size(), NAN);
    return {matrix.rows, std::move(padded.slice_offsets), std::move(padded.cols), std::move(padded.values), x};
  }
  Product product = {matrix.rows, matrix.row_ptr, matrix.cols, matrix.values, x, {}, columns};
  if (sparse.format == Format::kCoo) {
    product.structure.clear();
    for (const MatrixEntry& entry : entries_of(matrix)) product.structure.push_back(entry.row);
  }
  return product;
}

bool is_practical(const SparseKernel& sparse, const Matrix& matrix) {
  const double longest = longest_row(matrix, 0, matrix.rows);
  const double rows = matrix.rows;
  const double most_slots = on_cuda() ? 4e6 : 7e5;
  if (sparse.format == Format::kEll) return rows * longest < most_slots;
  if (sparse.format == Format::kSell) return sparse.slice_size() * longest < most_slots;
  if (sparse.format == Format::kCoo && sparse.has_structure("row_thread")) return on_cpu() || rows * matrix.nnz() < 3e7;
  return true;
}

Doubles run(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  return launch(sparse, product, shifted).doubles();
}

void check_product(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  const Numbers y = launch(sparse, product, shifted);
  const std::vector<Sum> sums = reference(sparse, product);
  Doubles totals;
  for (const Sum& sum : sums) totals.push_back(sum.value());
  const bool is_exact = are_small_and_whole(product.values) && are_small_and_whole(product.x) &&
                        are_small_and_whole(product.y) &&
                        std::none_of(totals.begin(), totals.end(), [](double total) { return std::isnan(total); });
  if (is_exact) {
    check_same(y.doubles(), Numbers(sparse.kernel, totals).doubles());
  } else {
    y.check_near(sums, sparse.format == Format::kCoo && !sparse.has_structure("row_thread"));
  }
}

void check_matrix(const SparseKernel& sparse, const Matrix& matrix, Random& random, uint32_t columns) {
  if (!is_practical(sparse, matrix)) return;
  if (sparse.format != Format::kSpmm) columns = 1;
  const Doubles x = whole_numbers(std::size_t{matrix.columns} * columns, random);
  Product product = product_for(sparse, matrix, x, columns);
  if (sparse.format == Format::kCoo) product.y = whole_numbers(matrix.rows, random);
  check_product(sparse, product);
}

Doubles whole_numbers(std::size_t count, Random& random) {
  constexpr double kChoices[] = {-3, -2, -1, 1, 2, 3};
  Doubles numbers(count);
  for (double& number : numbers) number = kChoices[random.bits() % std::size(kChoices)];
  return numbers;
}

Matrix matrix_with_lengths(const std::vector<uint32_t>& lengths, uint32_t columns, Random& random) {
  Matrix matrix;
  matrix.rows = lengths.size();
  matrix.columns = columns;
  for (const uint32_t length : lengths) matrix.row_ptr.push_back(matrix.row_ptr.back() + length);
  matrix.cols = random.values<std::int32_t>(matrix.row_ptr.back(), 0, columns - 1);
  matrix.values = whole_numbers(matrix.nnz(), random);
  return matrix;
}

}  // namespace accy::conformance
