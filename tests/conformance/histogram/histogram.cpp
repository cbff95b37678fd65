#include <limits>

#include "conformance.hpp"
#include "edges.hpp"
#include "reference.hpp"

namespace accy::conformance {
namespace {

using Counts = std::vector<std::int32_t>;
using Values = std::vector<float>;
using Limits = std::numeric_limits<float>;

constexpr const char* kFamily = "histogram.histogram";
constexpr float kInfinity = Limits::infinity();
constexpr Spread kSpreads[] = {Spread::kUniform, Spread::kPowerLaw, Spread::kOneBin, Spread::kSorted, Spread::kWide};

Kernel named(const std::string& rest) { return Kernel::target("accy.kernel.histogram.histogram_family_" + rest); }

std::vector<Kernel> f32_kernels(const std::string& parameters = "") {
  return Kernel::every(kFamily, "dtype=f32,binning=lower_inclusive_upper_exclusive," + parameters);
}

std::vector<Kernel> default_variants() {
  return {named("auto_256_f32"), named("256_f32"), named("shared4096_256_f32")};
}

bool admits(const Kernel& kernel, std::uint32_t bins) {
  const std::string max_bins = kernel.parameter("max_bins");
  return max_bins.empty() || bins <= std::stoul(max_bins);
}

void check_counts(const Kernel& kernel, const Values& values, const Axis& axis, const Counts& expected) {
  CAPTURE(axis.bins);
  CAPTURE(axis.lo);
  CAPTURE(axis.width);
  const auto count = static_cast<std::uint32_t>(values.size());
  Counts counts(axis.bins);
  if (kernel.parameter("accumulate") == "true") {
    kernel(inout(counts), in(values), axis.bins, count, axis.lo, axis.width);
  } else {
    kernel(out(counts), in(values), axis.bins, count, axis.lo, axis.width);
  }
  check_same(counts, expected);
}

void check_all(const std::vector<Kernel>& kernels, const Values& values, const Axis& axis, const Counts& expected) {
  for (const Kernel& kernel : kernels) {
    if (admits(kernel, axis.bins)) check_counts(kernel, values, axis, expected);
  }
}

void check_all(const std::vector<Kernel>& kernels, const Values& values, const Axis& axis) {
  check_all(kernels, values, axis, serial_histogram(values, axis));
}

TEST_CASE("histogram: known cases") {
  const auto kernels = f32_kernels();
  check_all(kernels, {Limits::quiet_NaN(), kInfinity, -kInfinity, 0.25f}, {2, 0, 0.5f}, {1, 0});
  check_all(kernels, {0.99f, 1, 1.49f, 1.5f, 2.99f, 3}, {4, 1, 0.5f}, {2, 1, 0, 1});
  check_all(kernels, {std::nextafter(1.0f, 0.0f)}, {4, -1, 0.5f}, {0, 0, 0, 1});
  check_all(kernels, {}, {3, 0, 1}, {0, 0, 0});
  check_all(kernels, {-Limits::denorm_min(), -0.0f, Limits::denorm_min()}, {2, 0, Limits::denorm_min()}, {1, 1});
}

// Edge 2^24 + 1 rounds down to 2^24, and edge 2^24 + 3 up to 2^24 + 4.
TEST_CASE("histogram: edges are exact where f32 runs out of integers") {
  constexpr std::uint32_t kBins = (1u << 24) + 3;
  Counts expected(kBins);
  expected[0] = expected[kBins - 4] = expected[kBins - 2] = expected[kBins - 1] = 1;
  check_all({named("auto_256_f32"), named("256_f32")}, {0, 16777215, 16777216, 16777218, 16777220}, {kBins, 0, 1},
            expected);
}

TEST_CASE("histogram: a value just under an edge stays under it") {
  const auto kernels = f32_kernels();
  check_all(kernels, {-1e-8f, -1e-20f, -Limits::denorm_min(), -0.0f, 0}, {2, -1, 1}, {3, 2});
  check_all(kernels, {-1e-8f, -0.0f}, {1, -1, 1}, {1});
  // 3 * 0.1f rounds up to 0.3f, and 5 * 0.1f down to 0.5f.
  check_all(kernels, {std::nextafter(0.3f, 0.0f), 0.3f, 0.5f}, {6, 0, 0.1f}, {0, 0, 1, 1, 0, 1});
}

TEST_CASE("histogram: of edges that round to one float, the last takes the value") {
  const auto kernels = f32_kernels();
  // Less 2^24, and with ties to even, the edges are 0, 0, 2, 4, 4, 4 and 6.
  check_all(kernels, {16777216, 16777218, 16777220, 16777222}, {6, 16777216, 1}, {0, 1, 1, 0, 0, 1});
  check_all(kernels, {1e30f}, {3, 1e30f, 1}, {0, 0, 0});
}

// Three widths lie halfway between two floats, and lo is too small to show in an f64 sum.
TEST_CASE("histogram: an edge is rounded only once") {
  const auto kernels = f32_kernels();
  check_all(kernels, {25165832.0f}, {4, 1e-30f, 8388611}, {0, 0, 1, 0});
  check_all(kernels, {25165832.0f}, {4, 0, 8388611}, {0, 0, 0, 1});
  check_all(kernels, {25165826.0f}, {4, -1e-30f, 8388609}, {0, 0, 0, 1});
  check_all(kernels, {25165826.0f}, {4, 0, 8388609}, {0, 0, 1, 0});
}

TEST_CASE("histogram: values around the edges of hostile axes") {
  Random random = seeded();
  // The reciprocal of some of these widths overflows or is subnormal, and some are lost in the rounding of lo.
  std::vector<Axis> axes = {{100, 0, 0.1f},        {4096, -7, 3},         {256, 0, 1},         {50, 0, 1e-44f},
                            {999, 0, 2.9e-39f},    {3, -3e38f, 1e38f},    {1, 0, 3.4e38f},     {40, 1e9f, 1.5f},
                            {7, 1e30f, 1},         {9, -1e-40f, 1e-38f},  {300000, -1, 7e-6f}, {1 << 20, 0, 49},
                            {1, 0, Limits::max()}, {20000003, -1e-30f, 3}};
  for (int i = 0; i < 200; ++i) axes.push_back(hostile_axis(random, 12));
  const std::vector<Kernel> kernels = {named("auto_1_f32"), named("33_f32")};
  for (const Axis& axis : axes) {
    // Enough values for the CPU's tables, too.
    Values values = values_around_edges(random, axis);
    while (axis.bins <= 4096 && values.size() < axis.bins) values.push_back(values[random.bits() % values.size()]);
    check_all(kernels, values, axis);
  }
}

TEST_CASE("histogram: every size and alignment") {
  Random random = seeded();
  for (const Kernel& kernel : f32_kernels()) {
    const bool is_auto = kernel.parameter("variant") == "auto";
    const auto sizes =
        is_auto ? boundary_sizes({4, 32, 128, 512, 4096, 16384, 65536}, 140000) : boundary_sizes({32, 256, 1024}, 2100);
    for (const std::uint32_t count : sizes) {
      const Axis axis{static_cast<std::uint32_t>(random.integer(1, 300)), -3, 0.37f};
      const Values values = spread_values(random, count, axis, kSpreads[random.integer(0, 4)]);
      check_all({kernel.shifted(random.integer(0, 3))}, values, axis);
    }
  }
}

TEST_CASE("histogram: any number of bins, however the values are spread") {
  Random random = seeded();
  const std::uint32_t capacity = on_cpu() ? 65536 : device().max_shared_bytes / 4 - 32;
  const auto kernels = f32_kernels("variant=auto");
  for (const std::uint32_t bins :
       {1u, 33u, 256u, 1500u, 4096u, 8193u, capacity, capacity + 1, 4 * capacity, 6 * capacity, 6 * capacity + 1}) {
    const Axis axis{bins, 2, 0.3f};
    check_all(default_variants(), spread_values(random, 3001, axis, Spread::kWide), axis);
    for (const Spread spread : kSpreads) {
      const Values values = spread_values(random, random.integer(70000, 90000), axis, spread);
      const Counts expected = serial_histogram(values, axis);
      for (const Kernel& kernel : kernels) check_counts(kernel.shifted(random.integer(0, 3)), values, axis, expected);
    }
  }
}

// Long enough for the CPU to count pairs of values, to use every thread, and to wrap its byte counters.
TEST_CASE("histogram: millions of values") {
  Random random = seeded();
  for (const std::uint32_t bins : {5u, 256u, 100000u, (1u << 21) + 1000, 5000000u}) {
    const Axis axis{bins, -1, 0.001f};
    for (const Spread spread : {Spread::kPowerLaw, Spread::kWide}) {
      const Values values = spread_values(random, on_emulator() ? 200003 : 2300003, axis, spread);
      check_all({named("auto_256_f32").shifted(1)}, values, axis);
    }
  }
}

TEST_CASE("histogram: accumulate adds to the counts, and wraps") {
  Random random = seeded();
  for (const Kernel& kernel : f32_kernels("accumulate=true")) {
    for (const auto& [bins, count] : {std::pair{7u, 0u}, {7u, 900u}, {700u, 40000u}, {600000u, 40000u}}) {
      if (!admits(kernel, bins)) continue;
      const Axis axis{bins, 0, 2};
      const Values values = spread_values(random, count, axis, Spread::kPowerLaw);
      Counts counts = random.values<std::int32_t>(bins, -1000, 1000);
      counts[0] = std::numeric_limits<std::int32_t>::max();
      Counts expected = serial_histogram(values, axis);
      for (std::uint32_t bin = 0; bin < bins; ++bin) {
        expected[bin] = static_cast<std::int32_t>(std::int64_t{expected[bin]} + counts[bin]);
      }
      kernel(inout(counts), in(values), bins, count, axis.lo, axis.width);
      check_same(counts, expected);
    }
  }
}

TEST_CASE("histogram: bad calls are refused") {
  const Values values(8);
  Counts counts(4097);
  const auto refuses = [&](const Kernel& kernel, accy_status status, const Axis& axis, std::uint32_t count = 8) {
    kernel.check_refuses(status, {out(counts), in(values), axis.bins, count, axis.lo, axis.width});
  };
  for (const Kernel& kernel : default_variants()) {
    refuses(kernel, ACCY_ERROR_OUT_OF_RANGE, {0, 0, 1});
    refuses(kernel, ACCY_ERROR_BUFFER_TOO_SMALL, {4, 0, 1}, 9);
    for (const float width : {0.0f, -1.0f, kInfinity, Limits::quiet_NaN()}) {
      refuses(kernel, ACCY_ERROR_REQUIREMENT, {4, 0, width});
    }
    for (const float lo : {kInfinity, -kInfinity, Limits::quiet_NaN()})
      refuses(kernel, ACCY_ERROR_REQUIREMENT, {4, lo, 1});
    refuses(kernel, ACCY_ERROR_REQUIREMENT, {4, -3e38f, 1e38f});
    refuses(kernel, ACCY_ERROR_REQUIREMENT, {1, 3e38f, 1e38f});
  }
  refuses(named("shared4096_256_f32"), ACCY_ERROR_REQUIREMENT, {4097, 0, 1});
  refuses(named("shared300_33_f32"), ACCY_ERROR_REQUIREMENT, {301, 0, 1});
}

TEST_CASE("histogram: real coordinates and matrix entries" * real_data()) {
  std::vector<Values> inputs;
  for (const DataFile& file : data_files("points")) inputs.push_back(read_points(file.path).x);
  for (const DataFile& file : data_files("matrices")) {
    const Matrix matrix = read_matrix_market(file.path);
    inputs.emplace_back(matrix.cols.begin(), matrix.cols.end());
    inputs.back().insert(inputs.back().end(), matrix.values.begin(), matrix.values.end());
  }
  REQUIRE(!inputs.empty());
  for (const Values& values : inputs) {
    check_all(default_variants(), values, axis_around(values, 100));
    check_all({named("auto_256_f32")}, values, axis_around(values, 400000));
  }
}

TEST_CASE("histogram: the most values" * large()) {
  constexpr std::uint32_t kMost = 0x7fffffff;
  HugeArray<float> values(kMost);
  values.fill(1.5f);
  values.write(kMost - 1, {0.5f});
  for (const Kernel& kernel : on_cuda() ? default_variants() : std::vector{named("auto_256_f32")}) {
    for (const std::uint32_t bins : {2u, 3000000u}) {
      if (!admits(kernel, bins) || (bins > 2 && kernel.parameter("variant") != "auto")) continue;
      Counts counts(bins);
      Counts expected = {1, kMost - 1};
      expected.resize(bins);
      kernel(out(counts), values, bins, kMost, 0.0f, 1.0f);
      check_same(counts, expected);
    }
  }
}

TEST_CASE("histogram: the most bins" * large()) {
  constexpr std::uint32_t kMost = 0x7fffffff;
  constexpr float kLastFloat = 2147483520;
  HugeArray<std::int32_t> counts(kMost);
  counts.fill(-1);
  named("auto_256_f32")(counts, in(Values{1, kLastFloat, 0x1p31f, 0x1p32f}), kMost, 4u, 0.0f, 1.0f);
  Counts top(127);
  top[63] = 1;  // The last edge that rounds to kLastFloat lies 63 above it.
  check_same(counts.read(0, 3), Counts{0, 1, 0});
  check_same(counts.read(kMost - top.size(), top.size()), top);
}

}  // namespace
}  // namespace accy::conformance
