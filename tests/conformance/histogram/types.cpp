// The other dtypes, and the last edge. histogram.cpp tests what they share with f32.
#include "conformance.hpp"
#include "edges.hpp"

namespace accy::conformance::types {
namespace {

using Counts = std::vector<std::int32_t>;

constexpr const char* kFamily = "histogram.histogram";

template <typename T>
struct Histogram {
  using Value = T;
  using Real = decltype(AxisFor<T>::lo);

  Counts run(const std::vector<T>& values, const AxisFor<T>& axis, std::size_t shift = 0) const {
    Counts counts(axis.bins);
    kernel.shifted(shift)(kernel.parameter("accumulate") == "true" ? inout(counts) : out(counts), in(values), axis.bins,
                          static_cast<std::uint32_t>(values.size()), axis.lo, axis.width);
    return counts;
  }

  void check(const std::vector<T>& values, const AxisFor<T>& axis, std::size_t shift = 0) const {
    if (kernel.parameter("variant") == "shared_bins" && axis.bins > std::stoul(kernel.parameter("max_bins"))) return;
    check_same(run(values, axis, shift), serial_histogram(values, axis, is_inclusive()));
  }

  bool is_inclusive() const { return kernel.parameter("binning") == "last_edge_inclusive"; }

  Kernel kernel;
};

template <typename T>
std::vector<Histogram<T>> histograms(const std::string& parameters) {
  std::vector<Histogram<T>> all;
  for (const Kernel& kernel : Kernel::every(kFamily, parameters)) all.push_back({kernel});
  return all;
}

// Calls test(histogram) for each entry that histogram.cpp leaves out.
void for_each_histogram(auto test) {
  for (const auto& histogram : histograms<float>("dtype=f32,binning=last_edge_inclusive")) test(histogram);
  for (const auto& histogram : histograms<double>("dtype=f64")) test(histogram);
  for (const auto& histogram : histograms<std::int32_t>("dtype=i32")) test(histogram);
  for (const auto& histogram : histograms<std::uint8_t>("dtype=u8")) test(histogram);
}

template <typename T>
std::vector<T> values_near(const auto& numbers) {
  std::vector<T> values;
  values.reserve(numbers.size());
  for (const double number : numbers) values.push_back(value_near<T>(number));
  return values;
}

TEST_CASE("histogram: only last_edge_inclusive counts the last edge") {
  for_each_histogram([]<typename T>(const Histogram<T>& histogram) {
    check_same(histogram.run({0, 1, 2, 3, 4, 5, 5, 6}, {2, 1, 2}), {2, histogram.is_inclusive() ? 4 : 2});
    check_same(histogram.run({}, {3, 0, 1}), {0, 0, 0});
  });
}

TEST_CASE("histogram: edges and values keep the digits that f32 lacks") {
  for (const auto& histogram : histograms<std::int32_t>("dtype=i32")) {
    check_same(histogram.run({INT32_MAX, INT32_MAX - 1, INT32_MAX, INT32_MAX - 3}, {3, INT32_MAX - 2, 1}), {0, 1, 2});
    check_same(histogram.run({INT32_MIN, -1, 0, INT32_MAX}, {2, INT32_MIN, 0x1p31}), {2, 2});
  }
  for (const auto& histogram : histograms<double>("dtype=f64")) {
    check_same(histogram.run({-1e-300, 0, 1 - 0x1p-53, 1}, {3, -1, 1}), {1, 2, 1});
    // Rounding 3 * 0.1 first would put edge 3 at 2^-54, and not at 2^-55.
    check_same(histogram.run({0x1p-56, 0x1p-55}, {4, -0.3, 0.1}), {0, 0, 1, 1});
  }
}

// The last edge lies just off halfway between two floats, by less than f64 shows.
TEST_CASE("histogram: the last edge is rounded only once") {
  for (const auto& histogram : histograms<float>("dtype=f32,binning=last_edge_inclusive")) {
    check_same(histogram.run({25165832.0f, 25165834.0f, 25165836.0f}, {3, 1e-30f, 8388611}), {0, 0, 2});
    check_same(histogram.run({25165824.0f, 25165826.0f, 25165828.0f}, {3, -1e-30f, 8388609}), {0, 0, 2});
    histogram.check({-1e-30f, 60000008.0f, 60000012.0f}, {20000003, -1e-30f, 3});
  }
}

TEST_CASE("histogram: every dtype around the edges of hostile axes") {
  Random random = seeded();
  for_each_histogram([&]<typename T>(const Histogram<T>& histogram) {
    using Real = typename Histogram<T>::Real;
    for (int round = 0; round < (on_emulator() ? 60 : 400); ++round) {
      AxisFor<T> axis = hostile_axis<Real>(random, 10);
      if (std::is_integral_v<T> && round % 8 != 0) {
        // Some edge lies on a whole number, or next to one.
        axis.width = round % 2 == 0 ? std::exp2(random.real(-60, 8)) : Real(random.integer(1, 30)) / 10;
        axis.lo = Real(random.integer(0, 255)) - Real(random.integer(0, axis.bins)) * axis.width;
      }
      std::vector<T> values = values_near<T>(values_around_edges(random, axis));
      while (values.size() < axis.bins) values.push_back(values[random.bits() % values.size()]);
      histogram.check(values, axis);
    }
  });
}

TEST_CASE("histogram: every dtype at every size and alignment") {
  Random random = seeded();
  for_each_histogram([&]<typename T>(const Histogram<T>& histogram) {
    const std::uint32_t limit = histogram.kernel.parameter("variant") == "auto" ? 70000 : 600;
    for (const std::uint32_t count : boundary_sizes({16, 256, 2048, 16384, 32768}, limit)) {
      const AxisFor<T> axis{static_cast<std::uint32_t>(random.integer(1, 300)), 3, 0.75};
      histogram.check(spread_values<T>(random, count, axis, Spread::kWide), axis, random.integer(0, 15));
    }
  });
}

TEST_CASE("histogram: every dtype with few and many bins") {
  Random random = seeded();
  for_each_histogram([&]<typename T>(const Histogram<T>& histogram) {
    if (histogram.kernel.parameter("variant") != "auto") return;
    for (const std::uint32_t bins : {3u, 4096u, 4097u, 70000u, 400000u, (1u << 21) + 9}) {
      const AxisFor<T> axis{bins, -2, 0.5};
      for (const std::uint32_t count : {900, on_emulator() ? 40000 : bins == 3 || bins > 1 << 21 ? 2200000 : 80000}) {
        histogram.check(spread_values<T>(random, count, axis, count == 900 ? Spread::kWide : Spread::kPowerLaw), axis,
                        1);
      }
    }
  });
}

TEST_CASE("histogram: counts of bytes accumulate") {
  for (const Kernel& kernel : Kernel::every(kFamily, "dtype=u8,accumulate=true")) {
    Counts counts = {10, INT32_MAX};
    kernel(inout(counts), in(std::vector<std::uint8_t>{0, 127, 255}), 2u, 3u, 0.0, 128.0);
    check_same(counts, {12, INT32_MIN});
  }
}

TEST_CASE("histogram: an f64 axis must be finite") {
  Counts counts(4);
  const std::vector<double> values(8);
  const Kernel kernel = Kernel::every(kFamily, "dtype=f64").front();
  for (const auto& [lo, width] : {std::pair<double, double>{0, 0}, {0, NAN}, {-INFINITY, 1}, {-1e308, 5e307}}) {
    kernel.check_refuses(ACCY_ERROR_REQUIREMENT, {out(counts), in(values), 4u, 8u, lo, width});
  }
}

TEST_CASE("histogram: every dtype on real columns and entries" * real_data()) {
  for (const DataFile& file : data_files("matrices")) {
    const Matrix matrix = read_matrix_market(file.path);
    std::vector<double> numbers(matrix.cols.begin(), matrix.cols.end());
    numbers.insert(numbers.end(), matrix.values.begin(), matrix.values.end());
    for_each_histogram([&]<typename T>(const Histogram<T>& histogram) {
      if (on_emulator() && (histogram.kernel.parameter("variant") != "auto" || numbers.size() > 100000)) return;
      histogram.check(values_near<T>(numbers), {64, 0, static_cast<float>(matrix.columns - 1) / 64});
    });
  }
}

}  // namespace
}  // namespace accy::conformance::types
