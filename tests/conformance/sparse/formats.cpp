#include "formats.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <set>

#include "testdata/padded_matrix.hpp"

namespace accy::conformance {
namespace {

using std::uint32_t;

constexpr const char* kFamilies[] = {"sparse.spmv_csr", "sparse.spmv_coo", "sparse.spmv_ell", "sparse.spmv_sell",
                                     "sparse.spmm_csr"};

// Whether a CSR row or a SELL slice is NaN by its offsets.
bool has_wrong_offsets(const Indices& offsets, long segment, long stored, long rows_per_segment) {
  const long start = offsets[segment];
  const long end = offsets[segment + 1];
  if (start < 0 || end < start || end > stored) return true;
  if ((end - start) / rows_per_segment <= 1024) return false;
  for (long power = 1; power <= 1L << 31; power *= 2) {
    const long before = segment / power * power;
    if (offsets[before] > start || (before + power < std::ssize(offsets) && offsets[before + power] < end)) return true;
  }
  return false;
}

// Calls add(row, entry) for each entry that the format gives to a row, and spoil(row) where offsets are wrong.
void for_each_entry(const SparseKernel& sparse, const Product& product, const std::function<void(long, long)>& add,
                    const std::function<void(long)>& spoil) {
  const long stored = std::ssize(product.cols);
  if (sparse.format == Format::kCoo) {
    for (long k = 0; k < stored; ++k) {
      if (product.structure[k] >= 0 && product.structure[k] < long{product.rows}) add(product.structure[k], k);
    }
    return;
  }
  const bool is_ell = sparse.format == Format::kEll;
  const long step = is_ell ? product.rows : sparse.format == Format::kSell ? sparse.slice_size() : 1;
  for (long row = 0; row < product.rows; ++row) {
    if (!is_ell && has_wrong_offsets(product.structure, row / step, stored, step)) {
      spoil(row);
      continue;
    }
    const long start = is_ell ? 0 : product.structure[row / step];
    const long end = is_ell ? stored : product.structure[row / step + 1];
    for (long k = start + row % step; k < end; k += step) {
      if (!sparse.is_padded() || product.cols[k] >= 0) add(row, k);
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
  const long x_extent = x_extent_of(product);
  const auto spoil = [&](long row) {
    for (long i = 0; i < columns; ++i) sums[row * columns + i].add(NAN);
  };
  const auto add = [&](long row, long k) {
    const long column = product.cols[k];
    if (column >= 0 && column < x_extent) {
      for (long i = 0; i < columns; ++i) {
        sums[row * columns + i].add(static_cast<long double>(values[k]) * x[column * columns + i]);
      }
    } else if (values[k] != 0) {
      spoil(row);
    }
  };
  for_each_entry(sparse, product, add, spoil);
  return sums;
}

std::vector<std::int64_t> as_i64(const Indices& indices, uint32_t low_bits) {
  std::vector<std::int64_t> wide(indices.begin(), indices.end());
  std::ranges::replace(wide, INT_MIN, INT64_MIN + low_bits);
  std::ranges::replace(wide, INT_MAX, (std::int64_t{1} << 32) + low_bits);
  return wide;
}

Numbers launch_planned(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  const std::vector<std::uint8_t> plan = plan_for(sparse, product, shifted);
  const Numbers x(sparse.kernel, product.x);
  Numbers y = initial_y(sparse, product);
  // A plan may move to any multiple of 16 bytes.
  sparse.kernel(y.output().shifted(shifted & 1), in(plan).shifted(shifted & 16), x.input().shifted(shifted >> 4 & 1),
                product.rows, uint32_t(product.cols.size()), x_extent_of(product));
  return y;
}

Numbers launch(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  if (sparse.planner) return launch_planned(sparse, product, shifted);
  const Numbers values(sparse.kernel, product.values);
  const Numbers x(sparse.kernel, product.x);
  Numbers y = initial_y(sparse, product);
  std::vector<Argument> arguments = {sparse.format == Format::kCoo ? y.updated() : y.output()};
  const bool is_i64 = sparse.kernel.parameter("index_dtype") == "i64";
  const auto structure = as_i64(is_i64 ? product.structure : Indices{}, product.low_bits);
  const auto cols = as_i64(is_i64 ? product.cols : Indices{}, product.low_bits);
  if (sparse.format != Format::kEll) arguments.push_back(is_i64 ? in(structure) : in(product.structure));
  arguments.insert(arguments.end(), {is_i64 ? in(cols) : in(product.cols), values.input(), x.input()});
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

// The bits of a NaN are open.
Doubles with_one_nan(Doubles numbers) {
  std::replace_if(
      numbers.begin(), numbers.end(), [](double number) { return std::isnan(number); }, NAN);
  return numbers;
}

}  // namespace

std::vector<SparseKernel> kernels_of(std::initializer_list<Format> formats, const std::string& parameters) {
  std::vector<SparseKernel> kernels;
  for (const Format format : formats) {
    for (const Kernel& kernel : Kernel::every(kFamilies[static_cast<int>(format)], parameters)) {
      kernels.push_back({format, kernel});
    }
    if (format != Format::kCsr) continue;
    for (const SparseKernel& planned : planned_kernels()) {
      const std::string dtype = "dtype=" + planned.kernel.parameter("dtype");
      if (parameters.find("dtype=") == std::string::npos || parameters.find(dtype) != std::string::npos) {
        kernels.push_back(planned);
      }
    }
  }
  return kernels;
}

std::vector<SparseKernel> planned_kernels() {
  std::vector<SparseKernel> kernels;
  for (const Kernel& kernel : Kernel::every("sparse.spmv_plan")) {
    kernels.push_back({Format::kCsr, kernel, Kernel::family("sparse.csr_plan", "dtype=" + kernel.parameter("dtype"))});
  }
  return kernels;
}

std::vector<SparseKernel> all_kernels(const std::string& parameters) {
  auto kernels = kernels_of({Format::kCsr, Format::kCoo, Format::kEll, Format::kSell, Format::kSpmm}, parameters);
  // On the CPU the launch shape means nothing, and the simple structures differ from auto alike in every dtype.
  std::set<std::string> seen;
  std::erase_if(kernels, [&](const SparseKernel& sparse) {
    const std::string types = sparse.kernel.parameter("dtype") + sparse.kernel.parameter("index_dtype");
    const std::string code = sparse.has_structure("auto") ? types : "simple";
    return on_cpu() &&
           !seen.insert(kFamilies[static_cast<int>(sparse.format)] + code + sparse.kernel.parameter("slice_size"))
                .second;
  });
  return kernels;
}

Product product_for(const SparseKernel& sparse, const Matrix& matrix, const Doubles& x, uint32_t columns) {
  if (sparse.is_padded()) {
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

std::vector<std::uint8_t> plan_for(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  const uint32_t nnz = product.cols.size();
  const std::size_t value_bytes = sparse.kernel.parameter("dtype") == "f64" ? 8 : 4;
  std::vector<std::uint8_t> plan((value_bytes + 8) * (nnz + product.rows) + 4096);
  const Numbers values(sparse.kernel, product.values);
  sparse.planner.value()(out(plan), in(product.structure).shifted(shifted >> 1 & 1),
                         in(product.cols).shifted(shifted >> 2 & 1), values.input().shifted(shifted >> 3 & 1),
                         product.rows, nnz, x_extent_of(product));
  return plan;
}

Doubles run(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  return with_one_nan(launch(sparse, product, shifted).doubles());
}

void check_product(const SparseKernel& sparse, const Product& product, unsigned shifted) {
  const Numbers y = launch(sparse, product, shifted);
  const std::vector<Sum> sums = reference(sparse, product);
  Doubles totals;
  for (const Sum& sum : sums) totals.push_back(sum.value());
  if (are_small_and_whole(product.values) && are_small_and_whole(product.x) && are_small_and_whole(product.y)) {
    check_same(with_one_nan(y.doubles()), with_one_nan(Numbers(sparse.kernel, totals).doubles()));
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

Product skewed_product(const SparseKernel& sparse, Random& random) {
  const bool is_slow = on_emulator() && !sparse.has_structure("auto");
  auto lengths = random.values<uint32_t>(is_slow ? 60 : 200, 0, 30);
  lengths[40] = is_slow ? 100 : sparse.is_padded() ? 700 : on_emulator() ? 9000 : 40000;
  Product product = product_for(sparse, matrix_with_lengths(lengths, 64, random), whole_numbers(64, random));
  product.values = whole_numbers(product.values.size(), random);
  return product;
}

}  // namespace accy::conformance
