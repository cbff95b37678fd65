#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "conformance.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kFamily = "sort.radix_pairs";

using Keys = std::vector<std::uint32_t>;

Kernel usual() { return Kernel::target("accy.kernel.sort.radix_pairs_family_u32"); }
Kernel small_tiles() { return Kernel::every(kFamily, "threads=256,items=5").front(); }

template <typename K>
void check_typed(const Kernel& kernel, const std::vector<K>& keys, std::uint32_t key_bits) {
  const std::uint32_t count = keys.size();
  std::vector<std::int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto weight = [&](std::int32_t i) -> std::int64_t {
    return key_bits == 32 ? std::int64_t{keys[i]} : keys[i] & ((std::int64_t{1} << key_bits) - 1);
  };
  std::stable_sort(order.begin(), order.end(), [&](std::int32_t a, std::int32_t b) { return weight(a) < weight(b); });

  const bool numbered = kernel.parameter("numbered") == "true";
  std::vector<K> sorted_keys(count), expected_keys(count);
  std::vector<std::int32_t> values(count), sorted_values(count), expected_values(count);
  for (std::uint32_t i = 0; i < count; ++i) values[i] = static_cast<std::int32_t>(numbered ? i : i * 2654435761u);
  for (std::uint32_t i = 0; i < count; ++i) {
    expected_keys[i] = keys[order[i]];
    expected_values[i] = values[order[i]];
  }
  if (numbered) {
    kernel(out(sorted_keys), out(sorted_values), in(keys), count, key_bits);
  } else {
    kernel(out(sorted_keys), out(sorted_values), in(keys), in(values), count, key_bits);
  }
  check_same(sorted_keys, expected_keys);
  check_same(sorted_values, expected_values);
}

void check_sort(const Kernel& kernel, const Keys& keys, std::uint32_t key_bits = 32) {
  if (kernel.parameter("dtype") == "i32") {
    check_typed(kernel, std::vector<std::int32_t>(keys.begin(), keys.end()), key_bits);
  } else {
    check_typed(kernel, keys, key_bits);
  }
}

Keys uniform(Random& random, std::size_t count) { return random.values<std::uint32_t>(count, 0, 0xffffffff); }

TEST_CASE("radix_pairs: a small example") {
  const std::vector<std::int32_t> keys = {5, -3, 2, -3, 4}, values = {0, 1, 2, 3, 4};
  std::vector<std::int32_t> sorted_keys(5), sorted_values(5);
  const Kernel kernel = Kernel::family(kFamily);
  kernel(out(sorted_keys), out(sorted_values), in(keys), in(values), 5u, 32u);
  check_same(sorted_keys, {-3, -3, 2, 4, 5});
  check_same(sorted_values, {1, 3, 2, 4, 0});
  kernel(out(sorted_keys), out(sorted_values), in(keys), in(values), 5u, 2u);
  check_same(sorted_keys, {4, 5, -3, -3, 2});
  check_same(sorted_values, {4, 0, 1, 3, 2});
}

TEST_CASE("radix_pairs: sizes around every boundary, at odd addresses") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily)) {
    const std::uint32_t threads = std::stoul(kernel.parameter("threads"));
    const std::uint32_t tile = threads * std::stoul(kernel.parameter("items"));
    for (const std::uint32_t count : boundary_sizes({24, 32, threads, tile, 16384}, on_emulator() ? tile + 1 : 40000)) {
      check_sort(kernel.shifted(random.integer(0, 17)), uniform(random, count));
    }
  }
}

TEST_CASE("radix_pairs: every number of key bits, with the other bits set") {
  Random random = seeded();
  for (std::uint32_t key_bits = 1; key_bits <= 32; ++key_bits) {
    check_sort(small_tiles(), uniform(random, 200), key_bits);
    check_sort(small_tiles(), uniform(random, on_emulator() ? 1300 : 20000), key_bits);
    if (!on_emulator() && key_bits % 6 == 1) check_sort(small_tiles(), uniform(random, 530000), key_bits);
  }
}

TEST_CASE("radix_pairs: ties, skew and extremes") {
  Random random = seeded();
  const auto word = [&] { return static_cast<std::uint32_t>(random.bits()); };
  const std::vector<std::function<std::uint32_t(std::uint32_t)>> patterns = {
      [](std::uint32_t) { return 0xffffffff; },
      [](std::uint32_t) { return 0x7fffffff; },
      [](std::uint32_t i) { return i; },
      [](std::uint32_t i) { return 1000 - i; },
      [&](std::uint32_t) { return word() % 4 - 2 + (word() & 0x80000000); },
      [&](std::uint32_t) { return word() >> word() % 32; },
      [&](std::uint32_t) { return word() & (word() >> 1) & (word() << 1); },
      [&](std::uint32_t i) { return i % 997 == 0 ? word() : word() % 1000; },
      // Clusters that no single digit reveals, some short and some long.
      [&](std::uint32_t i) { return (i / 9 * 2654435761u & ~0x3ffu) | word() % 1024; },
      [&](std::uint32_t i) { return (i / 70 * 2654435761u & ~0x3ffu) | word() % 1024; },
      [&](std::uint32_t i) { return i % 50 == 0 ? 0x12345600 + word() % 256 : word(); },
  };
  for (const auto& pattern : patterns) {
    for (const std::uint32_t count : on_emulator() ? Keys{500, 2100} : Keys{500, 9000, 150000}) {
      Keys keys(count);
      for (std::uint32_t i = 0; i < count; ++i) keys[i] = pattern(i);
      check_sort(small_tiles(), keys);
      if (count < 10000) check_sort(usual(), keys);
    }
  }
}

TEST_CASE("radix_pairs: enough pairs for long tiles, and beyond the caches") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily)) {
    const std::uint32_t tile = std::stoul(kernel.parameter("threads")) * std::stoul(kernel.parameter("items"));
    const std::uint32_t short_limit = tile * device().sm_count / 2;
    for (const std::uint32_t count : {short_limit, short_limit + tile + 1})
      check_sort(kernel, uniform(random, count), 12);
  }
  check_sort(small_tiles(), uniform(random, on_emulator() ? 100000 : (1 << 21) + 77));
}

TEST_CASE("radix_pairs: bad key_bits and sorting in place are refused") {
  Keys keys(4), sorted_keys(4);
  std::vector<std::int32_t> values(4), sorted_values(4);
  for (const std::uint32_t key_bits : {0u, 33u}) {
    usual().check_refuses(ACCY_ERROR_OUT_OF_RANGE,
                          {out(sorted_keys), out(sorted_values), in(keys), in(values), 4u, key_bits});
  }
  usual().check_refuses(ACCY_ERROR_OVERLAP, {inout(keys), out(sorted_values), in(keys), in(values), 4u, 32u});
}

TEST_CASE("radix_pairs: a bucket of more than 2^30 pairs" * large()) {
  constexpr std::uint32_t kCount = (1u << 30) + 100000;
  HugeArray<std::int32_t> keys(kCount), sorted_keys(kCount), sorted_values(kCount);
  keys.fill(1);
  keys.write(0, {2});
  keys.write(kCount - 1, {0});
  small_tiles()(sorted_keys, sorted_values, keys, kCount, 8u);
  check_same(sorted_values.read(0, 3), {kCount - 1, 1, 2});
  check_same(sorted_values.read(kCount - 2, 2), {kCount - 2, 0});
  check_same(sorted_keys.read(kCount - 2, 2), {1, 2});
}

TEST_CASE("radix_pairs: the columns of real matrices" * real_data()) {
  for (const DataFile& file : data_files("matrices")) {
    const Matrix matrix = read_matrix_market(file.path);
    check_sort(usual(), {matrix.cols.begin(), matrix.cols.end()}, std::bit_width(matrix.columns));
  }
}

}  // namespace
}  // namespace accy::conformance
