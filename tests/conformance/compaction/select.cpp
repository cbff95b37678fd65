#include "predicates.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kFamily = "compaction.select";

// An entry that takes a mask gets one that keeps the nonzero elements in reverse, with any byte but 0 for true.
template <typename T>
void check_select(const Kernel& kernel, const std::vector<T>& data, T threshold) {
  const Predicate<T> predicate(kernel, threshold);
  const bool takes_mask = kernel.parameter("predicate") == "mask";
  std::vector<std::uint8_t> mask(data.size());
  std::vector<T> values(data.size()), expected_values;
  std::vector<std::int64_t> indices(data.size()), expected_indices;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (!predicate.keeps(data[takes_mask ? data.size() - 1 - i : i])) continue;
    mask[i] = 1 + i % 255;
    expected_values.push_back(data[i]);
    expected_indices.push_back(static_cast<std::int64_t>(i));
  }

  const bool writes_indices = kernel.parameter("output") == "indices";
  std::vector<std::uint64_t> selected(1);
  std::vector<Argument> arguments = {writes_indices ? out(indices) : out(values), out(selected), in(data)};
  if (takes_mask) arguments.emplace_back(Argument::Role::kIn, accy_const_buffer(ACCY_BOOL, mask.data(), mask.size()));
  arguments.emplace_back(std::uint64_t{data.size()});
  kernel.launch(predicate.complete(arguments));
  check_same(selected, {expected_values.size()});
  values.resize(expected_values.size());
  indices.resize(expected_indices.size());
  if (writes_indices) {
    check_same(indices, expected_indices);
  } else {
    check_same(values, expected_values);
  }
}

// Calls visit(kernel, a value of its dtype) for each entry.
template <typename Visit>
void for_each_entry(Visit visit) {
  for (const Kernel& kernel : Kernel::every(kFamily)) {
    with_dtype<float, std::int32_t, std::uint32_t, double, std::int64_t>(kernel.parameter("dtype"),
                                                                         [&](auto zero) { visit(kernel, zero); });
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

TEST_CASE("select: small examples of `less` and `mask`") {
  const std::vector<double> data = {3, NAN, -1, 2, 0.5};
  const bool mask[] = {false, false, true, true, false};
  std::vector<double> dst(5);
  std::vector<std::uint64_t> selected(1);
  Kernel::family(kFamily, "dtype=f64,predicate=less")(out(dst), out(selected), in(data), std::uint64_t{5}, 2.0);
  check_same(selected, {2});
  check_same<double>({dst[0], dst[1]}, {-1, 0.5});
  Kernel::family(kFamily, "dtype=f64,predicate=mask")(
      out(dst), out(selected), in(data), Argument(Argument::Role::kIn, accy_const_buffer(ACCY_BOOL, mask, 5)),
      std::uint64_t{5});
  check_same(selected, {2});
  check_same<double>({dst[0], dst[1]}, {-1, 2});
}

TEST_CASE("select: sizes around every boundary") {
  Random random = seeded();
  for_each_entry([&]<typename T>(const Kernel& kernel, T) {
    constexpr std::uint32_t kSize = sizeof(T);
    for (const std::uint32_t count : boundary_sizes({64 / kSize, 512 / kSize, 32768 / kSize}, 80000 / kSize)) {
      check_select<T>(kernel, sparse_values<T>(random, count, random.real()), 5);
    }
  });
}

TEST_CASE("select: none, few or all survive") {
  Random random = seeded();
  for_each_entry([&]<typename T>(const Kernel& kernel, T) {
    for (const double share : {0.0, 0.0002, 1.0}) check_select<T>(kernel, sparse_values<T>(random, 25000, share), 5);
  });
}

TEST_CASE("select: edge values as data and as thresholds, at odd addresses") {
  Random random = seeded();
  for_each_entry([&]<typename T>(const Kernel& kernel, T) {
    for (const T threshold : edge_values<T>()) {
      check_select(kernel.shifted(random.integer(1, 31)), shuffled_edge_values<T>(random, 8300), threshold);
    }
  });
}

TEST_CASE("select: look-back through three levels") {
  Random random = seeded();
  const auto data = sparse_values<std::int32_t>(random, 128 * (2 * 1024 + 32 + 3) + 5, 0.4);
  check_select(Kernel::every(kFamily, "threads=32").front(), data, 0);
}

// A CPU's threads then write side by side.
TEST_CASE("select: an input that fits the shared cache, from no survivor to all") {
  if (on_emulator()) return;
  Random random = seeded();
  for (const double share : {0.0, 0.00002, 0.5, 1.0}) {
    const auto data = sparse_values<float>(random, 600011, share);
    for (const Kernel& kernel : Kernel::every(kFamily, "predicate=nonzero,dtype=f32"))
      check_select(kernel.shifted(random.integer(0, 17)), data, 0.0f);
    check_select(Kernel::every(kFamily, "predicate=mask,dtype=f64").front(),
                 sparse_values<double>(random, 400009, share), 0.0);
  }
}

TEST_CASE("select: an input beyond the caches") {
  Random random = seeded();
  const auto data = sparse_values<float>(random, on_emulator() ? 300007 : (1 << 22) + 77, 0.5);
  for (const Kernel& kernel : Kernel::every(kFamily, "predicate=nonzero,dtype=f32")) check_select(kernel, data, 0.0f);
  const auto wide = sparse_values<double>(random, on_emulator() ? 100003 : (1 << 21) + 77, 0.5);
  check_select(Kernel::every(kFamily, "predicate=mask,dtype=f64").front(), wide, 0.0);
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
  for (const DataFile& file : data_files("matrices")) {
    const std::vector<double> values = read_matrix_market(file.path).values;
    check_select<float>(kernel, {values.begin(), values.end()}, 0);
    check_select<double>(Kernel::every(kFamily, "predicate=less,dtype=f64").front(), values, 0);
  }
}

}  // namespace
}  // namespace accy::conformance
