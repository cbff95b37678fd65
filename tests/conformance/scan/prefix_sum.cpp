#include <cmath>
#include <limits>

#include "conformance.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kFamily = "scan.prefix_sum";
constexpr float kInfinity = std::numeric_limits<float>::infinity();

bool is_exclusive(const Kernel& kernel) { return kernel.parameter("mode") == "exclusive"; }

template <typename T>
void check_result(const Kernel& kernel, const std::vector<T>& sums, const std::vector<T>& data) {
  const bool exclusive = is_exclusive(kernel);
  if constexpr (std::is_integral_v<T>) {
    std::vector<T> expected;
    std::uint64_t sum = 0;
    for (const T value : data) {
      expected.push_back(static_cast<T>(exclusive ? sum : sum + value));
      sum += value;
    }
    check_same(sums, expected);
  } else {
    std::vector<Sum> expected;
    Sum sum;
    for (const T value : data) {
      if (exclusive) expected.push_back(sum);
      sum.add(value);
      if (!exclusive) expected.push_back(sum);
    }
    check_sums(sums, expected);
  }
}

template <typename T>
std::vector<T> scanned(const Kernel& kernel, const std::vector<T>& data, std::size_t dst_shift = 0,
                       std::size_t data_shift = 0) {
  std::vector<T> sums(data.size());
  kernel(out(sums).shifted(dst_shift), in(data).shifted(data_shift), std::uint64_t{data.size()});
  return sums;
}

template <typename T>
std::vector<T> scanned_in_place(const Kernel& kernel, std::vector<T> data) {
  kernel(inout(data), in(data), std::uint64_t{data.size()});
  return data;
}

template <typename T>
std::vector<Kernel> kernels(const std::string& more = "") {
  return Kernel::every(kFamily, "dtype=" + dtype_name<T>() + more);
}

// Those whose sums are kept in f64.
template <typename T = float>
std::vector<Kernel> f64_kernels() {
  return kernels<T>(std::is_same_v<T, float> ? ",accumulation_dtype=f64" : "");
}

// The f32 entry with the default parameters.
Kernel usual() { return Kernel::target("accy.kernel.scan.prefix_sum_family_inclusive_f32"); }

// The error bound of a long float sum would hide a lost term, but whole numbers add exactly.
template <typename T = float>
void check_whole_floats(const Kernel& kernel, Random& random, std::size_t count) {
  std::vector<T> data(count), expected(count);
  const bool exclusive = is_exclusive(kernel);
  T sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    data[i] = static_cast<T>(random.integer(1, 3));
    expected[i] = exclusive ? sum : sum + data[i];
    sum += data[i];
  }
  check_same(scanned(kernel, data), expected);
}

TEST_CASE("prefix_sum: a small example") {
  const std::vector<std::int32_t> data = {3, -1, 4, 0, 5};
  check_same(scanned(Kernel::family(kFamily, "dtype=i32"), data), {3, 2, 6, 6, 11});
  check_same(scanned(Kernel::family(kFamily, "dtype=i32,mode=exclusive"), data), {0, 3, 2, 6, 6});
}

TEST_CASE_TEMPLATE("prefix_sum: sizes around every boundary", T, float, std::int32_t, std::uint32_t, double,
                   std::int64_t, std::uint64_t) {
  constexpr std::uint32_t kSize = sizeof(T);
  Random random = seeded();
  for (const Kernel& kernel : kernels<T>()) {
    for (const std::uint32_t count : boundary_sizes(
             {64 / kSize, 512 / kSize, 16384 / kSize, kSize == 4 ? 6144 : 1536, 32768 / kSize}, 100000 / kSize)) {
      const auto data = random_terms<T>(random, count);
      check_result(kernel, random.chance(0.3) ? scanned_in_place(kernel, data) : scanned(kernel, data), data);
    }
  }
}

TEST_CASE_TEMPLATE("prefix_sum: whole floats add exactly", T, float, double) {
  Random random = seeded();
  for (const Kernel& kernel : kernels<T>()) {
    for (const std::size_t count : {1000, 16384, 41001}) check_whole_floats<T>(kernel, random, count);
  }
}

TEST_CASE("prefix_sum: two passes, with tiles of an odd number of warps and with hundreds of the longest") {
  Random random = seeded();
  for (const std::size_t count : {400009, 1 << 21}) check_whole_floats(usual(), random, count);
}

TEST_CASE("prefix_sum: look-back through four levels") {
  Random random = seeded();
  check_whole_floats(kernels<float>(",threads=32").front(), random, 128 * (32 * 32 * 32 + 32 * 32 + 32 + 3) + 5);
}

TEST_CASE("prefix_sum: all 64 bits of a total pass between tiles") {
  Random random = seeded();
  for (const Kernel& kernel : kernels<std::int64_t>()) {
    const auto edges = shuffled_edge_values<std::int64_t>(random, 64 * (32 * 32 + 32 + 3) + 5);
    check_result(kernel, scanned(kernel, edges, 1), edges);
    const std::vector<std::int64_t> zeros(20000);
    check_same(scanned(kernel, zeros, 0, 1), zeros);
  }
}

TEST_CASE_TEMPLATE("prefix_sum: float bits depend on neither the run, the alignment nor running in place", T, float,
                   double) {
  Random random = seeded();
  for (const Kernel& kernel : kernels<T>()) {
    for (const std::size_t count : {777, on_emulator() ? 25001 : 600001}) {
      const auto data = random_terms<T>(random, count);
      const auto sums = scanned(kernel, data);
      check_result(kernel, sums, data);
      for (std::size_t shift = 0; shift < 4; ++shift) check_same(scanned(kernel, data, shift, shift * 3 % 5), sums);
      check_same(scanned_in_place(kernel, data), sums);
      check_same(scanned_in_place(kernel.shifted(1), data), sums);
    }
  }
}

TEST_CASE("prefix_sum: float sums are rounded once") {
  Random random = seeded();
  for (const Kernel& kernel : f64_kernels()) {
    for (const std::size_t count : {1001, 41001}) {
      std::vector<float> data, expected;
      std::int64_t sum = 0;
      while (data.size() < count) {
        const std::int64_t term = random.integer(-(1 << 20), 1 << 24);
        data.push_back(static_cast<float>(term));
        expected.push_back(static_cast<float>(is_exclusive(kernel) ? sum : sum + term));
        sum += term;
      }
      check_same(scanned(kernel, data), expected);
    }
  }
}

TEST_CASE("prefix_sum: a float sum overflows only if its own value does") {
  for (const Kernel& kernel : f64_kernels()) {
    // Neighbouring terms overflow together, and so does every eighth sum.
    const float big = 0x1p127f;
    const float terms[] = {-big, 0, big, big, big, -big, -big, 0};
    const float sums[] = {0, -big, -big, 0, big, kInfinity, big, 0, 0};
    std::vector<float> data, expected;
    for (std::size_t i = 0; i < 20000; ++i) {
      data.push_back(terms[i % 8]);
      expected.push_back(sums[i % 8 + !is_exclusive(kernel)]);
    }
    check_same(scanned(kernel, data), expected);
  }
}

// Sums that stay within a few f64 roundings of the midpoint between two floats, so that the order of the additions
// decides which one they round to. Each further 2^-23 moves them on to the next midpoint.
std::vector<float> terms_around_ties(Random& random, std::size_t count, double share) {
  std::vector<float> data(count);
  for (float& term : data) {
    if (!random.chance(share)) continue;
    term = random.chance(0.1) ? 0x1p-23f : static_cast<float>(random.real(-1, 1) * 0x1p-52);
  }
  data[0] = 1;
  data[1] = 0x1p-24f;
  return data;
}

template <typename T>
void check_follows_terms(const Kernel& kernel, const std::vector<T>& data) {
  const auto sums = scanned(kernel, data);
  check_result(kernel, sums, data);
  std::size_t steps_at_zeros = 0, steps_down = 0;
  for (std::size_t i = 1; i < data.size(); ++i) {
    const T term = data[i - is_exclusive(kernel)];
    steps_at_zeros += term == 0 && sums[i] != sums[i - 1];
    steps_down += term > 0 && sums[i] < sums[i - 1];
  }
  CAPTURE(kernel.name());
  CAPTURE(data.size());
  CHECK(steps_at_zeros == 0);
  CHECK(steps_down == 0);
}

TEST_CASE("prefix_sum: a zero never changes a float sum, and a positive term never lowers it") {
  Random random = seeded();
  for (const Kernel& kernel : f64_kernels()) {
    for (const std::size_t count : {300, 16000, 70001}) {
      std::vector<float> weights(count);
      for (float& weight : weights) weight = random.chance(0.5) ? 0 : static_cast<float>(random.real());
      check_follows_terms(kernel, weights);
      for (const double share : {0.02, 0.6}) check_follows_terms(kernel, terms_around_ties(random, count, share));
    }
  }
}

TEST_CASE("prefix_sum: f64 sums follow their terms too") {
  Random random = seeded();
  for (const Kernel& kernel : f64_kernels<double>()) {
    for (const std::size_t count : {300, 8000, 35001}) {
      std::vector<double> data(count);
      for (double& term : data) term = random.chance(0.5) ? 0 : random.real(-0.5, 1) * std::exp2(random.real(-60, 0));
      check_follows_terms(kernel, data);
    }
  }
}

// Cancelling terms leave nothing but rounding errors, so any change in the order of the additions shows.
TEST_CASE("prefix_sum: float sums pass unchanged from one tile or chunk to the next") {
  Random random = seeded();
  for (const Kernel& kernel : {usual(), kernels<float>(",threads=32").front()}) {
    std::vector<float> data(600000);
    for (std::size_t row = 0, rows = data.size() / 128; row < rows; ++row) {
      const auto at = [&](std::size_t in_row) -> float& { return data[128 * in_row + random.integer(1, 127)]; };
      at(row) += static_cast<float>(random.real());
      if (!random.chance(0.1)) continue;
      const auto large = static_cast<float>(std::exp2(random.real(40, 60)));
      at(row) += large;
      at(std::min<std::size_t>(row + random.integer(0, 9), rows - 1)) -= large;
    }
    check_follows_terms(kernel, data);
  }
}

TEST_CASE_TEMPLATE("prefix_sum: an infinity or NaN reaches no earlier sum, and subnormals count", T, float, double) {
  for (const Kernel& kernel : kernels<T>()) {
    const T tiny = std::numeric_limits<T>::denorm_min();
    std::vector<T> data(20000, tiny);
    data[8191] = kInfinity;
    std::memset(&data[17001], 0xff, sizeof(T));
    const std::size_t lag = is_exclusive(kernel);
    const auto sums = scanned(kernel, data);
    CHECK(sums[8190 + lag] == 8191 * tiny);
    CHECK(sums[8191 + lag] == kInfinity);
    CHECK(sums[17000 + lag] == kInfinity);
    CHECK(std::isnan(sums[17001 + lag]));
    CHECK(std::isnan(sums.back()));
  }
}

TEST_CASE("prefix_sum: an input beyond the caches") {
  Random random = seeded();
  const Kernel kernel = kernels<std::uint32_t>(",mode=exclusive").front();
  const auto data = random_terms<std::uint32_t>(random, (1 << 22) + 77);
  check_result(kernel, scanned(kernel, data, 3), data);
}

TEST_CASE("prefix_sum: short buffers are refused") {
  const Kernel kernel = Kernel::family(kFamily);
  std::vector<float> four(4), five(5);
  kernel.check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {out(four), in(five), std::uint64_t{5}});
  kernel.check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {out(five), in(four), std::uint64_t{5}});
}

TEST_CASE("prefix_sum: more than 2^32 elements, in place" * large()) {
  constexpr std::uint64_t kCount = (std::uint64_t{1} << 32) + 3;
  HugeArray<std::uint32_t> data(kCount);
  data.fill(1);
  Kernel::family(kFamily, "dtype=u32")(data, data, kCount);
  check_same(data.read((1u << 31) - 1, 2), {1u << 31, (1u << 31) + 1});
  check_same(data.read(kCount - 5, 5), {~0u, 0, 1, 2, 3});
}

TEST_CASE("prefix_sum: row lengths give a matrix's row pointers, and its values their sums" * real_data()) {
  for (const DataFile& file : data_files("matrices")) {
    const Matrix matrix = read_matrix_market(file.path);
    std::vector<std::int32_t> lengths(matrix.rows + 1);
    for (std::uint32_t row = 0; row < matrix.rows; ++row) lengths[row] = matrix.row_ptr[row + 1] - matrix.row_ptr[row];
    check_same(scanned(Kernel::family(kFamily, "dtype=i32,mode=exclusive"), lengths), matrix.row_ptr);
    const Kernel kernel = kernels<double>().front();
    check_result(kernel, scanned(kernel, matrix.values), matrix.values);
  }
}

}  // namespace
}  // namespace accy::conformance
