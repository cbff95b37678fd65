#include "predicates.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kFamily = "compaction.select";

template <typename Out, typename T>
void check_output(const Kernel& kernel, const std::vector<T>& data, Predicate<T> predicate) {
  std::vector<Out> dst(data.size()), expected;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (predicate.keeps(data[i])) expected.push_back(std::is_same_v<Out, T> ? data[i] : static_cast<Out>(i));
  }
  std::vector<std::uint64_t> selected(1);
  kernel.launch(predicate.complete({out(dst), out(selected), in(data), std::uint64_t{data.size()}}));
  check_same(selected, {expected.size()});
  dst.resize(expected.size());
  check_same(dst, expected);
}

template <typename T>
void check_select(const Kernel& kernel, const std::vector<T>& data, T threshold) {
  if (kernel.parameter("output") == "indices") {
    check_output<std::int64_t>(kernel, data, Predicate<T>(kernel, threshold));
  } else {
    check_output<T>(kernel, data, Predicate<T>(kernel, threshold));
  }
}

TEST_CASE("select: the count follows each call's data, down to an empty input") {
  const Kernel kernel = Kernel::family(kFamily);
  std::vector<float> dst(4);
  std::vector<std::uint64_t> selected = {7};
  const auto count = [&](const std::vector<float>& data) {
    kernel(out(dst), inout(selected), in(data), std::uint64_t{data.size()});
    return selected[0];
  };
  CHECK(count({}) == 0);
  CHECK(count({0, 1, 0, 2}) == 2);
  CHECK(dst[1] == 2);
  CHECK(count({3, 0, 0, 0}) == 1);
  CHECK(dst[0] == 3);
}

TEST_CASE_TEMPLATE("select: sizes around every boundary", T, float, std::int32_t) {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily, kDtype<T>)) {
    for (const std::uint32_t count : boundary_sizes({16, 128, 8192}, 20000)) {
      check_select<T>(kernel, sparse_values<T>(random, count, random.real()), 5);
    }
  }
}

TEST_CASE_TEMPLATE("select: none, few or all survive", T, float, std::int32_t) {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily, kDtype<T>)) {
    for (const double share : {0.0, 0.0002, 1.0}) check_select<T>(kernel, sparse_values<T>(random, 25000, share), 5);
  }
}

TEST_CASE_TEMPLATE("select: edge values as data and as thresholds, at odd addresses", T, float, std::int32_t) {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily, kDtype<T>)) {
    for (const T threshold : edge_values<T>()) {
      check_select(kernel.shifted(random.integer(1, 31)), shuffled_edge_values<T>(random, 8300), threshold);
    }
  }
}

TEST_CASE("select: look-back through three levels") {
  Random random = seeded();
  const auto data = sparse_values<std::int32_t>(random, 128 * (2 * 1024 + 32 + 3) + 5, 0.4);
  check_select(Kernel::every(kFamily, "threads=32").front(), data, 0);
}

TEST_CASE("select: an input beyond the caches") {
  Random random = seeded();
  const auto data = sparse_values<float>(random, on_emulator() ? 300007 : (1 << 22) + 77, 0.5);
  for (const Kernel& kernel : Kernel::every(kFamily, "predicate=nonzero,dtype=f32")) check_select(kernel, data, 0.0f);
}

TEST_CASE("select: integers just past the limit of the two passes") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily, "dtype=i32,threads=256")) {
    const std::size_t count = on_emulator() ? 40000 : std::stoul(kernel.parameter("single_pass_above")) + 77;
    check_select(kernel, sparse_values<std::int32_t>(random, count, 0.3), 5);
  }
}

TEST_CASE("select: short buffers and running in place are refused") {
  const Kernel kernel = Kernel::family(kFamily);
  std::vector<float> data(5), four(4), five(5);
  std::vector<std::uint64_t> none, selected(1);
  kernel.check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {out(four), out(selected), in(data), std::uint64_t{5}});
  kernel.check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {out(five), out(none).shifted(1), in(data), std::uint64_t{5}});
  kernel.check_refuses(ACCY_ERROR_OVERLAP, {inout(data), out(selected), in(data), std::uint64_t{5}});
}

TEST_CASE("select: an index of 2^31" * large()) {
  constexpr std::uint64_t kLast = std::uint64_t{1} << 31;
  HugeArray<float> data(kLast + 1);
  HugeArray<std::int64_t> dst(kLast + 1);
  data.fill(0);
  data.write(kLast, {1});
  std::vector<std::uint64_t> selected(1);
  Kernel::family(kFamily, "output=indices")(dst, out(selected), data, kLast + 1);
  check_same(selected, {1});
  check_same(dst.read(0, 1), {kLast});
}

TEST_CASE("select: more than 2^32 survivors" * large()) {
  constexpr std::uint64_t kCount = (std::uint64_t{1} << 32) + 9;
  HugeArray<float> data(kCount), dst(kCount);
  data.fill(1);
  data.write(0, {0});
  data.write(kCount - 1, {2});
  std::vector<std::uint64_t> selected(1);
  Kernel::family(kFamily)(dst, out(selected), data, kCount);
  check_same(selected, {kCount - 1});
  check_same(dst.read(kCount - 3, 2), {1, 2});
}

TEST_CASE("select: the values of real matrices" * real_data()) {
  const Kernel kernel = Kernel::target("accy.kernel.compaction.select_family_greater_values_f32");
  for (const DataFile& file : data_files("matrices")) check_select<float>(kernel, matrix_values(file), 0);
}

}  // namespace
}  // namespace accy::conformance
