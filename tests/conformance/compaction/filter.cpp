#include "predicates.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kFixed = "accy.kernel.compaction.filter8_32_f32";

template <typename T>
std::vector<Kernel> filters() {
  auto kernels = Kernel::every("compaction.filter", kDtype<T>);
  std::erase_if(kernels, [](const Kernel& kernel) { return kernel.name() == kFixed; });
  return kernels;
}

std::uint32_t segment_of(const Kernel& kernel) { return std::stoul(kernel.parameter("threads")); }

template <typename T>
void check_filter(const Kernel& kernel, const std::vector<T>& data, T threshold) {
  const Predicate<T> predicate(kernel, threshold);
  const std::uint32_t extent = data.size(), segment = segment_of(kernel);
  std::vector<T> dst(extent + (extent + segment - 1) / segment);
  for (std::size_t i = 0; i < dst.size(); ++i) dst[i] = -100 - static_cast<T>(i % 1000);

  std::vector<T> expected = dst;
  for (std::uint32_t begin = 0; begin < extent; begin += segment) {
    std::uint32_t count = 0;
    for (std::uint32_t i = begin; i < begin + segment && i < extent; ++i) {
      if (predicate.keeps(data[i])) expected[begin + count++] = data[i];
    }
    expected[extent + begin / segment] = static_cast<T>(count);
  }
  kernel.launch(predicate.complete({inout(dst), in(data), extent}));
  check_same(dst, expected);
}

TEST_CASE("filter: a small example, with the extent given and with it fixed") {
  const std::vector<float> data = {0, 3.5, 0, -1.25, 2, 0, 0, 7};
  const std::vector<float> expected = {3.5, -1.25, 2, 7, -99, -99, -99, -99, 4};
  std::vector<float> dst(9, -99), fixed_dst(9, -99);
  Kernel::target("accy.kernel.compaction.filter_family_nonzero_32_f32")(inout(dst), in(data), 8u);
  Kernel::target(kFixed)(inout(fixed_dst), in(data));
  check_same(dst, expected);
  check_same(fixed_dst, expected);
}

TEST_CASE_TEMPLATE("filter: sizes around every boundary, from no survivor to all", T, float, std::int32_t) {
  Random random = seeded();
  for (const Kernel& kernel : filters<T>()) {
    for (const std::uint32_t count : boundary_sizes({32, segment_of(kernel)}, 2500)) {
      for (const double share : {0.0, 0.5, 0.97, 1.0})
        check_filter<T>(kernel, sparse_values<T>(random, count, share), 5);
    }
  }
}

TEST_CASE_TEMPLATE("filter: edge values as data and as thresholds, at odd addresses", T, float, std::int32_t) {
  Random random = seeded();
  for (const Kernel& kernel : filters<T>()) {
    for (const T threshold : edge_values<T>()) {
      check_filter(kernel.shifted(random.integer(1, 15)), shuffled_edge_values<T>(random, 1100), threshold);
    }
  }
}

TEST_CASE("filter: an input for several threads") {
  Random random = seeded();
  const auto data = sparse_values<float>(random, on_emulator() ? 10001 : 400001, 0.9);
  for (const Kernel& kernel : filters<float>()) check_filter<float>(kernel, data, 5);
}

TEST_CASE("filter: dst needs room for the counts, and may not be data") {
  const Kernel kernel = Kernel::target("accy.kernel.compaction.filter_family_nonzero_32_f32");
  std::vector<float> data(35), dst(34);
  kernel.check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {inout(dst), in(data), 33u});
  kernel.check_refuses(ACCY_ERROR_OVERLAP, {inout(data), in(data), 33u});
}

TEST_CASE("filter: the largest extent" * large()) {
  constexpr std::uint32_t kExtent = (1u << 31) - 1, kSegments = 1u << 23;
  HugeArray<float> data(kExtent), dst(std::size_t{kExtent} + kSegments);
  data.fill(0);
  data.write(kExtent - 1, {7});
  Kernel::target("accy.kernel.compaction.filter_family_nonzero_256_f32")(dst, data, kExtent);
  check_same(dst.read(kExtent - 255, 1), {7});
  check_same(dst.read(kExtent + kSegments - 2, 2), {0, 1});
}

TEST_CASE("filter: the values of real matrices" * real_data()) {
  const Kernel kernel = Kernel::target("accy.kernel.compaction.filter_family_greater_256_f32");
  for (const DataFile& file : data_files("matrices")) check_filter<float>(kernel, matrix_values(file), 0);
}

}  // namespace
}  // namespace accy::conformance
