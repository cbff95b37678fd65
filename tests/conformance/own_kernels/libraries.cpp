// Kernels that use the toolkit's libraries, tensor cores and the far corners of the language.
#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "conformance.hpp"

namespace accy::conformance {
namespace {

using Group = std::span<int>;

Kernel kernel_of(const std::string& family, const std::string& kernel) {
  return Kernel::family("own." + family, "kernel=" + kernel);
}

// The last group may be short.
std::vector<int> by_groups(std::vector<int> values, size_t size, void (*change)(Group)) {
  for (size_t first = 0; first < values.size(); first += size)
    change(Group(values).subspan(first, std::min(size, values.size() - first)));
  return values;
}

void fill_with_sum(Group group) { std::ranges::fill(group, std::accumulate(group.begin(), group.end(), 0)); }

TEST_CASE("CUB's block and warp algorithms match serial ones") {
  Random random = seeded();
  const auto check = [&](const char* name, size_t size, void (*change)(Group)) {
    const Kernel kernel = kernel_of("cub", name);
    for (const int n : {1, 37, 128, 200, 383}) {
      const std::vector<int> values = random.values<int>(n, -100'000, 100'000);
      std::vector<int> results(n);
      kernel(out(results), in(values), n);
      check_same(results, by_groups(values, size, change));
    }
  };
  check("scan_tiles", 128, [](Group group) { std::exclusive_scan(group.begin(), group.end(), group.begin(), 0); });
  check("sum_tiles", 128, fill_with_sum);
  check("sort_tiles", 128, [](Group group) { std::ranges::sort(group); });
  check("scan_eights", 8, [](Group group) { std::partial_sum(group.begin(), group.end(), group.begin()); });
  check("find_warp_maxima", 32, [](Group group) { std::ranges::fill(group, std::ranges::max(group)); });
}

TEST_CASE("linked sources take a filled struct, dim3 and offsets, on a grid that fills the device") {
  Random random = seeded();
  for (const auto& [n, staged_bytes] : {std::pair(1u, 0u), {700u, 0u}, {5000u, 40'000u}}) {
    const std::vector<int> values = random.values<int>(n, -1000, 1000);
    std::vector<int> results(n), expected(n);
    for (size_t i = 1; i < n; ++i) expected[i] = 15 * (values[i] - values[i - 1]);
    Kernel::family("own.project")(out(results), in(values), n, staged_bytes);
    check_same(results, expected);
  }
}

struct ThreeBlocks {
  std::vector<int> run(const char* name) const {
    std::vector<int> results(values.size());
    kernel_of("threads", name)(out(results), in(values), 3u);
    return results;
  }

  const std::vector<int> values = seeded().values<int>(size_t{3} * 128, -1'000'000, 1'000'000);
};

TEST_CASE_FIXTURE(ThreeBlocks, "cooperative groups split a block") {
  check_same(run("sum_sixteens"), by_groups(values, 16, fill_with_sum));
  check_same(run("sum_two_warps"), by_groups(values, 64, fill_with_sum));
  check_same(run("rank_by_parity"), by_groups(values, 32, [](Group group) {
               int counts[2] = {};
               for (int& value : group) value = counts[value & 1]++;
             }));

  std::vector<int> odd;
  std::ranges::copy_if(values, std::back_inserter(odd), [](int value) { return value % 2 != 0; });
  const std::vector<int> kept = run("keep_odd");
  REQUIRE(kept[0] == static_cast<int>(odd.size()));
  CHECK(std::ranges::is_permutation(std::span(kept).subspan(1, odd.size()), odd));
}

TEST_CASE_FIXTURE(ThreeBlocks, "libcu++'s atomics update words, and make locks") {
  const std::vector<int> extremes = run("find_extremes");
  CHECK(extremes[0] == std::ranges::min(values));
  CHECK(extremes[1] == std::ranges::max(values));
  CHECK(extremes[2] == std::accumulate(values.begin(), values.end(), 0, std::bit_xor()));
  CHECK(run("add_under_locks")[0] == std::accumulate(values.begin(), values.end(), 0));
}

TEST_CASE_FIXTURE(ThreeBlocks, "a plain read may come before an atomic on the same word") {
  check_same(run("read_before_atomics"), by_groups(values, 128, [](Group group) {
               unsigned products[] = {1, 1};
               for (const int value : group) products[value & 1] *= value | 1;
               std::ranges::fill(group, std::ranges::max(group));
               std::ranges::copy(products, group.begin());
             }));
}

TEST_CASE_FIXTURE(ThreeBlocks, "threads arrive at a barrier apart from waiting") {
  check_same(run("rotate_in_phases"),
             by_groups(values, 128, [](Group group) { std::ranges::rotate(group, group.begin() + 99); }));
  check_same(run("hand_over"), by_groups(values, 64, [](Group group) { std::ranges::reverse(group); }));
}

TEST_CASE_FIXTURE(ThreeBlocks, "an asynchronous copy fills its rest with zeros" * doctest::test_suite("sm_90")) {
  check_same(run("copy_prefixes"), by_groups(values, 128, [](Group group) {
               const std::span<std::byte> bytes = std::as_writable_bytes(group);
               for (size_t i = 0; i < bytes.size(); ++i) {
                 if (i % 16 >= i / 16 % 17) bytes[i] = {};
               }
             }));
}

TEST_CASE_FIXTURE(ThreeBlocks, "a barrier waits for the bytes of a bulk copy" * doctest::test_suite("sm_90")) {
  check_same(run("copy_in_bulk"), by_groups(values, 128, [](Group group) { std::ranges::reverse(group); }));
}

void check_product(const char* name) {
  constexpr size_t kSize = 32;
  Random random = seeded();
  const auto matrix = [&] { return random.values<int>(kSize * kSize, -7, 7); };
  const std::vector<int> a = matrix(), b = matrix();
  std::vector<int> c = matrix(), expected = c;
  for (size_t i = 0; i < c.size(); ++i) {
    for (size_t k = 0; k < kSize; ++k) expected[i] += a[i / kSize * kSize + k] * b[k * kSize + i % kSize];
  }
  kernel_of("tensor_cores", name)(inout(c), in(a), in(b));
  check_same(c, expected);
}

TEST_CASE("wmma multiplies f16 and s8 matrices") {
  for (const char* name : {"wmma_square", "wmma_tall", "wmma_wide", "wmma_s8"}) check_product(name);
}

TEST_CASE("wmma multiplies bf16 and tf32, and mma takes what ldmatrix loads" * doctest::test_suite("sm_90")) {
  for (const char* name : {"wmma_bf16", "wmma_tf32", "mma_f16"}) check_product(name);
}

void check_function(const char* name, int (*reference)(int)) {
  const int n = 100;
  const std::vector<int> values = seeded().values<int>(n, 0, 999'999);
  std::vector<int> results(n), expected(n);
  std::ranges::transform(values, expected.begin(), reference);
  kernel_of("language", name)(out(results), in(values), n);
  check_same(results, expected);
}

TEST_CASE("inline PTX has labels and registers of its own") {
  check_function("count_bits", [](int value) {
    return 100 * std::popcount(static_cast<unsigned>(value)) + std::popcount(static_cast<unsigned>(value / 3));
  });
}

TEST_CASE("functions recurse, and are called through pointers") {
  check_function("recurse", [](int value) {
    const int order = value % 8, leaves = std::array{1, 1, 2, 3, 5, 8, 13, 21}[order];
    return 10000 * (2 * leaves - 1) + 100 * leaves + std::max(order - 1, 0);
  });
  check_function("call_virtual", [](int value) {
    return value % 3 == 0 ? (value % 100) * (value % 100) : (value % 50) * (value % 50) / 2;
  });
  check_function("call_pointer", [](int value) { return value % 2 == 0 ? value / 2 * 5 : value + 2; });
}

TEST_CASE("data lives in local arrays, in initialised variables and on the heap") {
  check_function("sort_digits", [](int value) {
    std::string digits = std::to_string(value);
    std::ranges::sort(digits, std::greater());
    return std::stoi(digits);
  });
  check_function("look_up", [](int value) {
    return "ab"[value % 2] * "gpu"[value % 3] + std::array{3 * 2, -8 * 7, 3 * 5, 0}[value % 4];
  });
  check_function("build_list", [](int value) {
    const std::string digits = std::to_string(value);
    return std::stoi(std::string(digits.rbegin(), digits.rend()));
  });
}

}  // namespace
}  // namespace accy::conformance
