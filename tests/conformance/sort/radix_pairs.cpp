#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "conformance.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kFamily = "sort.radix_pairs";

// The bits of keys of any type. Those of 32 bits take the lower half.
using Keys = std::vector<std::uint64_t>;
using Counts = std::vector<std::uint32_t>;
using Positions = std::vector<std::int32_t>;

Kernel usual() { return Kernel::target("accy.kernel.sort.radix_pairs_family_u32"); }
Kernel small_tiles() { return Kernel::every(kFamily, "dtype=i32,threads=256,items=5").front(); }
Kernel small_wide_tiles() { return Kernel::every(kFamily, "dtype=i64,threads=256,items=5").front(); }

std::uint32_t key_width(const Kernel& kernel) { return std::stoul(kernel.parameter("dtype").substr(1)); }

// The pairs in a long tile.
std::uint32_t tile_of(const Kernel& kernel) {
  const std::uint32_t items = std::stoul(kernel.parameter("items"));
  const bool is_wide = key_width(kernel) == 64 || kernel.parameter("value_dtype") == "i64";
  return std::stoul(kernel.parameter("threads")) * (is_wide ? 3 * items / 5 : items);
}

// A long double holds every key, and has room for NaN above a float's infinity.
template <typename K>
long double weight_of(K key, std::uint32_t key_bits) {
  if constexpr (std::is_floating_point_v<K>) {
    return std::isnan(key) ? HUGE_VALL : std::min<long double>(key, std::numeric_limits<long double>::max());
  } else {
    if (key_bits == 8 * sizeof(K)) return key;
    return key & ((std::uint64_t{1} << key_bits) - 1);
  }
}

Positions stable_order(const std::vector<long double>& weights, bool descending) {
  Positions order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::int32_t a, std::int32_t b) {
    return descending ? weights[a] > weights[b] : weights[a] < weights[b];
  });
  return order;
}

template <typename T>
std::vector<T> gathered(const std::vector<T>& items, const Positions& order) {
  std::vector<T> result(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) result[i] = items[order[i]];
  return result;
}

// Launches with values of type V, and checks those.
template <typename V>
void check_values(const Kernel& kernel, const Argument& sorted_keys, const Argument& keys, std::uint32_t key_bits,
                  const Positions& order) {
  const std::uint32_t count = order.size();
  const bool numbered = kernel.parameter("numbered") == "true";
  std::vector<V> values(count), sorted_values(count);
  for (std::uint64_t i = 0; i < count; ++i) values[i] = static_cast<V>(numbered ? i : i * 0x9E3779B97F4A7C15);
  if (numbered) {
    kernel(sorted_keys, out(sorted_values), keys, count, key_bits);
  } else {
    kernel(sorted_keys, out(sorted_values), keys, in(values), count, key_bits);
  }
  check_same(sorted_values, gathered(values, order));
}

template <typename K>
void check_typed(const Kernel& kernel, const std::vector<K>& keys, std::uint32_t key_bits) {
  const std::uint32_t count = keys.size();
  std::vector<long double> weights(count);
  for (std::uint32_t i = 0; i < count; ++i) weights[i] = weight_of(keys[i], key_bits);
  const Positions order = stable_order(weights, kernel.parameter("order") == "descending");

  std::vector<K> sorted_keys(count);
  if (kernel.parameter("keys_only") == "true") {
    kernel(out(sorted_keys), in(keys), count, key_bits);
  } else if (kernel.parameter("value_dtype") == "i64") {
    check_values<std::int64_t>(kernel, out(sorted_keys), in(keys), key_bits, order);
  } else {
    check_values<std::int32_t>(kernel, out(sorted_keys), in(keys), key_bits, order);
  }
  check_same(sorted_keys, gathered(keys, order));
}

template <typename Visit>
void with_key_type(const Kernel& kernel, Visit visit) {
  with_dtype<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double>(kernel.parameter("dtype"), visit);
}

void check_sort(const Kernel& kernel, const Keys& bits, std::uint32_t key_bits) {
  with_key_type(kernel, [&]<typename K>(K) {
    using Bits = std::conditional_t<sizeof(K) == 4, std::uint32_t, std::uint64_t>;
    std::vector<K> keys(bits.size());
    for (std::size_t i = 0; i < bits.size(); ++i) keys[i] = std::bit_cast<K>(static_cast<Bits>(bits[i]));
    check_typed(kernel, keys, key_bits);
  });
}

void check_sort(const Kernel& kernel, const Keys& bits) { check_sort(kernel, bits, key_width(kernel)); }

Keys uniform(Random& random, std::size_t count) { return random_terms<std::uint64_t>(random, count); }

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

TEST_CASE("radix_pairs: a small example of floats") {
  const std::vector<float> keys = {0.0f, NAN, -1, -0.0f, INFINITY, -NAN, 0.0f};
  std::vector<float> sorted_keys(7);
  std::vector<std::int64_t> positions(7);
  Kernel::family(kFamily, "dtype=f32,order=descending,value_dtype=i64,numbered=true")(out(sorted_keys), out(positions),
                                                                                      in(keys), 7u, 32u);
  check_same(sorted_keys, {NAN, -NAN, INFINITY, 0.0f, -0.0f, 0.0f, -1});
  check_same(positions, {1, 5, 4, 0, 3, 6, 2});
}

TEST_CASE("radix_pairs: sizes around every boundary, at odd addresses") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily)) {
    const std::uint32_t threads = std::stoul(kernel.parameter("threads"));
    const std::uint32_t tile = tile_of(kernel);
    const std::uint32_t compared = std::clamp(64 * device().sm_count, 64u, 7680u);  // each with every other
    for (const std::uint32_t count :
         boundary_sizes({24, 32, threads, compared, tile, 16384}, on_emulator() ? tile + 1 : 40000)) {
      check_sort(kernel.shifted(random.integer(0, 17)), uniform(random, count));
    }
  }
}

TEST_CASE("radix_pairs: every number of key bits, with the other bits set") {
  Random random = seeded();
  for (std::uint32_t key_bits = 1; key_bits <= 32; ++key_bits) {
    for (const std::uint32_t count : {40, 300, on_emulator() ? 1300 : 20000}) {
      check_sort(small_tiles(), uniform(random, count), key_bits);
    }
    if (!on_emulator() && key_bits % 6 == 1) check_sort(small_tiles(), uniform(random, 530000), key_bits);
  }
}

TEST_CASE("radix_pairs: some of the bits of 64-bit and of descending keys") {
  Random random = seeded();
  for (const Kernel& kernel : {small_wide_tiles(), Kernel::every(kFamily, "dtype=u32,order=descending").front()}) {
    for (const std::uint32_t key_bits : {1, 9, 31, 32, 33, 41, 56, 63}) {
      if (key_bits >= key_width(kernel)) continue;
      for (const std::uint32_t count : {40u, 300u, on_emulator() ? tile_of(kernel) + 9 : 20000}) {
        check_sort(kernel, uniform(random, count), key_bits);
      }
    }
  }
}

TEST_CASE("radix_pairs: edge values, and the numbers of a measurement") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily)) {
    with_key_type(kernel, [&]<typename K>(K) {
      for (const std::uint32_t count : {101u, 301u, on_emulator() ? tile_of(kernel) + 9 : 40001}) {
        check_typed(kernel, shuffled_edge_values<K>(random, count), key_width(kernel));
        if (std::is_floating_point_v<K>) check_typed(kernel, random_terms<K>(random, count), key_width(kernel));
      }
    });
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
    for (const std::uint32_t count : on_emulator() ? Counts{500, 2100} : Counts{500, 9000, 150000}) {
      Keys keys(count);
      for (std::uint32_t i = 0; i < count; ++i) keys[i] = pattern(i);
      check_sort(small_tiles(), keys);
      if (count < 10000) check_sort(usual(), keys);
    }
  }
}

TEST_CASE("radix_pairs: ties and skew in 64 bits") {
  Random random = seeded();
  const std::vector<std::function<std::uint64_t(std::uint64_t)>> patterns = {
      [](std::uint64_t i) { return 1000 - i; },
      [](std::uint64_t i) { return i << 32; },
      [&](std::uint64_t) { return random.bits() >> random.bits() % 64; },
      // Each split takes off a few keys, and leaves a bucket to split again.
      [&](std::uint64_t i) { return i < 63 ? std::uint64_t{1} << i : random.bits() % 2; },
      [&](std::uint64_t) { return random.bits() % 100 * 0x9E3779B97F4A7C15; },
      [&](std::uint64_t i) { return (i / 70 * 0x9E3779B97F4A7C15 & ~0xffffull) | random.bits() % 65536; },
  };
  for (const auto& pattern : patterns) {
    for (const std::uint32_t count : on_emulator() ? Counts{1100} : Counts{500, 9000, 20000, 70000}) {
      Keys keys(count);
      for (std::uint32_t i = 0; i < count; ++i) keys[i] = pattern(i);
      check_sort(small_wide_tiles(), keys);
      if (count == 20000) check_sort(Kernel::every(kFamily, "dtype=u64").front(), keys);
    }
  }
}

TEST_CASE("radix_pairs: enough pairs for long tiles, and beyond the caches") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFamily)) {
    const std::uint32_t tile = tile_of(kernel);
    const std::uint32_t short_limit = tile * device().sm_count / 2;
    const std::uint32_t key_bits = kernel.parameter("dtype").starts_with('f') ? key_width(kernel) : 12;
    for (const std::uint32_t count : {short_limit, short_limit + tile + 1})
      check_sort(kernel, uniform(random, count), key_bits);
  }
  check_sort(small_tiles(), uniform(random, on_emulator() ? 100000 : (1 << 21) + 77));
  if (!on_emulator()) check_sort(small_wide_tiles(), uniform(random, (1 << 20) + 77));
}

TEST_CASE("radix_pairs: bad key_bits and sorting in place are refused") {
  std::vector<std::uint32_t> keys(4), sorted_keys(4);
  std::vector<std::int32_t> values(4), sorted_values(4);
  for (const std::uint32_t key_bits : {0u, 33u}) {
    usual().check_refuses(ACCY_ERROR_OUT_OF_RANGE,
                          {out(sorted_keys), out(sorted_values), in(keys), in(values), 4u, key_bits});
  }
  usual().check_refuses(ACCY_ERROR_OVERLAP, {inout(keys), out(sorted_values), in(keys), in(values), 4u, 32u});
  std::vector<double> reals(4), sorted_reals(4);
  Kernel::family(kFamily, "dtype=f64,keys_only=true")
      .check_refuses(ACCY_ERROR_OUT_OF_RANGE, {out(sorted_reals), in(reals), 4u, 32u});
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

TEST_CASE("radix_pairs: the columns and values of real matrices" * real_data()) {
  for (const DataFile& file : data_files("matrices")) {
    const Matrix matrix = read_matrix_market(file.path);
    check_sort(usual(), {matrix.cols.begin(), matrix.cols.end()}, std::bit_width(matrix.columns));
    if (on_emulator() && matrix.nnz() > 9000) continue;
    check_typed(Kernel::every(kFamily, "dtype=f64").front(), matrix.values, 64);
  }
}

}  // namespace
}  // namespace accy::conformance
