#include <algorithm>
#include <bit>

#include "sums.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kReduce = "reduce.reduce";

// `other` is passed only to a dot product.
template <typename T>
std::vector<T> reduced(const Kernel& kernel, const std::vector<T>& data, const std::vector<T>& other) {
  std::vector<T> dst(1);
  std::vector<Argument> arguments = {out(dst), in(data), std::uint64_t{data.size()}};
  if (kernel.parameter("op") == "dot") arguments.insert(arguments.begin() + 2, in(other));
  kernel.launch(arguments);
  return dst;
}

template <typename T>
T extreme_of(const std::vector<T>& data, bool greatest) {
  using Limits = std::numeric_limits<T>;
  const auto is_below = [](T a, T b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); };
  T best = greatest ? Limits::lowest() : Limits::max();
  if (Limits::has_infinity) best *= Limits::infinity();
  for (const T value : data) {
    if (std::isnan(value)) return value;
    if (greatest ? is_below(best, value) : is_below(value, best)) best = value;
  }
  return best;
}

template <typename T>
void check_reduce(const Kernel& kernel, const std::vector<T>& data) {
  const std::string op = kernel.parameter("op");
  const std::vector<T> other(data.rbegin(), data.rend());
  const std::vector<T> dst = reduced(kernel, data, other);
  if (op == "sum" || op == "dot") {
    ExpectedSums<T> expected;
    expected.start_sum();
    for (std::size_t i = 0; i < data.size(); ++i) expected.add(data[i], op == "dot" ? other[i] : 1);
    expected.check(dst);
  } else if (const T expected = extreme_of(data, op == "max"); std::isnan(expected)) {
    CHECK(std::isnan(dst[0]));
  } else {
    check_same(dst, {expected});
  }
}

// The error bound of a long float sum would hide a lost term, but these sums are exact.
template <typename T>
void check_exact_sum(const Kernel& kernel, Random& random, std::size_t count) {
  const std::vector<T> data = whole_terms<T>(random, count), other(count, 31);
  std::int64_t sum = 0;
  for (const T value : data) sum += static_cast<std::int64_t>(value);
  check_same(reduced(kernel, data, other), {static_cast<T>(kernel.parameter("op") == "dot" ? 31 * sum : sum)});
}

bool adds(const Kernel& kernel) { return kernel.parameter("op") == "sum" || kernel.parameter("op") == "dot"; }

TEST_CASE("reduce: a small example") {
  const std::vector<float> data = {3, -1, 4, 0.5}, other = {1, 2, 0, 4};
  std::vector<float> dst(1);
  Kernel::family(kReduce)(out(dst), in(data), std::uint64_t{4});
  CHECK(dst[0] == 6.5f);
  Kernel::family(kReduce, "op=min")(out(dst), in(data), std::uint64_t{4});
  CHECK(dst[0] == -1);
  Kernel::family(kReduce, "op=max")(out(dst), in(data), std::uint64_t{0});
  CHECK(dst[0] == -INFINITY);
  Kernel::family(kReduce, "op=dot")(out(dst), in(data), in(other), std::uint64_t{4});
  CHECK(dst[0] == 3);
}

TEST_CASE("reduce: sizes around every boundary, at even and odd addresses") {
  Random random = seeded();
  for_each_entry(Kernel::every(kReduce), [&]<typename T>(const Kernel& kernel, T) {
    constexpr std::uint32_t kSize = sizeof(T);
    for (const std::uint32_t count :
         boundary_sizes({32, 4096 / kSize, 16384 / kSize, 65536 / kSize, 262144 / kSize}, 270000 / kSize)) {
      const Kernel placed = kernel.shifted(random.integer(0, 1));
      auto data = random_terms<T>(random, count);
      if (adds(kernel) && std::is_floating_point_v<T>) {
        check_exact_sum<T>(placed, random, count);
        continue;
      }
      // The winner is often the element that a wrong bound would miss.
      if (count > 0 && random.chance(0.5)) {
        std::iter_swap(data.end() - 1, kernel.parameter("op") == "max" ? std::ranges::max_element(data)
                                                                       : std::ranges::min_element(data));
      }
      check_reduce(placed, data);
    }
  });
}

TEST_CASE("reduce: every two edge values, side by side and far apart") {
  for_each_entry(Kernel::every(kReduce), [&]<typename T>(const Kernel& kernel, T) {
    for (const T first : edge_values<T>()) {
      for (const T second : edge_values<T>()) check_reduce<T>(kernel, {first, second});
      std::vector<T> data(70000 / sizeof(T), -T{0});
      data[data.size() - 7] = first;
      check_reduce(kernel, data);
    }
  });
}

TEST_CASE("reduce: terms of -0 sum to +0") {
  for_each_entry(Kernel::every(kReduce), [&]<typename T>(const Kernel& kernel, T) {
    if (!adds(kernel) || std::is_integral_v<T>) return;
    for (const std::size_t count : {1, 1024, 4096, 32768}) {
      check_same(reduced(kernel, std::vector<T>(count, -T{0}), std::vector<T>(count, 1)), {T{0}});
    }
  });
}

TEST_CASE("reduce: a NaN with any bits wins") {
  for (const Kernel& kernel : Kernel::every(kReduce, "dtype=f32")) {
    for (const std::uint32_t bits : {0x7f800001u, 0x7fffffffu, 0xff800001u, 0xffffffffu}) {
      check_reduce<float>(kernel, {INFINITY, std::bit_cast<float>(bits), -INFINITY});
    }
  }
}

TEST_CASE("reduce: an f32 sum or product overflows only if the result does") {
  const float big = 0x1p127f;
  check_same(reduced<float>(Kernel::every(kReduce, "dtype=f32,op=sum").front(), {big, big, big, -big, -big}, {}),
             {big});
  check_same(reduced<float>(Kernel::every(kReduce, "dtype=f32,op=sum").front(), {big, big}, {}), {INFINITY});
  check_same(reduced<float>(Kernel::every(kReduce, "dtype=f32,op=dot").front(), {big, big}, {8, -7}), {big});
}

TEST_CASE("reduce: many tiles for each block, and float bits that depend on neither the run nor the alignment") {
  Random random = seeded();
  for_each_entry(Kernel::every(kReduce), [&]<typename T>(const Kernel& kernel, T) {
    const std::size_t tile =
        std::stoul(kernel.parameter("threads")) * std::stoul(kernel.parameter("vectors")) * 16 / sizeof(T);
    const std::size_t count =
        on_cpu() ? 300001 : tile * (1024 / std::stoul(kernel.parameter("threads")) * device().sm_count + 2) + 5;
    if (!adds(kernel) || std::is_integral_v<T>) return check_reduce(kernel, random_terms<T>(random, count));
    check_exact_sum<T>(kernel, random, count);
    const std::vector<T> data = cancelling_terms<T>(random, on_cpu() ? 150000 : 20000), other(data.size(), 3);
    check_same(reduced(kernel.shifted(1), data, other), reduced(kernel, data, other));
  });
}

TEST_CASE("reduce: short buffers are refused") {
  std::vector<float> none, dst(1), four(4), five(5);
  Kernel::family(kReduce).check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL,
                                        {out(none).shifted(1), in(five), std::uint64_t{5}});
  Kernel::family(kReduce, "op=dot")
      .check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {out(dst), in(five), in(four), std::uint64_t{5}});
}

TEST_CASE("reduce: more than 2^32 elements" * large()) {
  constexpr std::uint64_t kCount = (std::uint64_t{1} << 32) + 3;
  HugeArray<std::int32_t> data(kCount);
  data.fill(1);
  data.write(kCount - 1, {5});
  std::vector<std::int32_t> dst(1);
  Kernel::family(kReduce, "dtype=i32")(out(dst), data, kCount);
  CHECK(dst[0] == 7);
}

TEST_CASE("reduce: the values of real matrices" * real_data()) {
  for (const DataFile& file : data_files("matrices")) {
    const std::vector<double> values = read_matrix_market(file.path).values;
    for (const Kernel& kernel : Kernel::every(kReduce, "dtype=f64")) check_reduce(kernel, values);
  }
}

}  // namespace
}  // namespace accy::conformance
