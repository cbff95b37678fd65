#include "sums.hpp"

namespace accy::conformance {
namespace {

constexpr const char* kByKey = "reduce.by_key";

using Lengths = std::vector<std::size_t>;  // of the runs

// They add up to `count`, and each is at most `longest`.
Lengths random_lengths(Random& random, std::size_t count, std::size_t longest) {
  Lengths lengths;
  for (; count > 0; count -= lengths.back())
    lengths.push_back(std::min<std::size_t>(count, random.integer(1, longest)));
  return lengths;
}

// Checks the keys and their number, and returns the sums. Each key differs from the one before it in a single bit, or
// in all, so keys recur in later runs.
template <typename Bits, typename T>
std::vector<T> sums_with_keys(const Kernel& kernel, accy_type key_type, const Lengths& lengths,
                              const std::vector<T>& values) {
  Random random = seeded();
  std::vector<Bits> keys, expected_keys, unique_keys(values.size());
  Bits key = 0;
  for (const std::size_t length : lengths) {
    keys.insert(keys.end(), length, key);
    expected_keys.push_back(key);
    key ^= random.chance(0.3) ? ~Bits{0} : Bits{1} << random.bits() % (8 * sizeof(Bits));
  }
  Argument keys_in = in(keys), keys_out = out(unique_keys);
  keys_in.arg.type = keys_out.arg.type = key_type;
  std::vector<T> sums(values.size());
  std::vector<std::uint64_t> runs(1);
  kernel(keys_out, out(sums), out(runs), keys_in, in(values), std::uint64_t{values.size()});
  check_same(runs, {lengths.size()});
  unique_keys.resize(lengths.size());
  check_same(unique_keys, expected_keys);
  sums.resize(lengths.size());
  return sums;
}

template <typename T>
std::vector<T> run_sums(const Kernel& kernel, const Lengths& lengths, const std::vector<T>& values) {
  std::vector<T> sums;
  with_dtype<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>(
      kernel.parameter("key_dtype"),
      [&]<typename K>(K) { sums = sums_with_keys<std::make_unsigned_t<K>>(kernel, type_of<K>, lengths, values); });
  return sums;
}

template <typename T>
void check_runs(const Kernel& kernel, const Lengths& lengths, const std::vector<T>& values) {
  ExpectedSums<T> expected;
  auto value = values.begin();
  for (const std::size_t length : lengths) {
    expected.start_sum();
    for (std::size_t i = 0; i < length; ++i) expected.add(*value++);
  }
  expected.check(run_sums(kernel, lengths, values));
}

// With integers that wrap, or with floats whose sums are exact until their one rounding.
template <typename T>
void check_exact_runs(const Kernel& kernel, Random& random, const Lengths& lengths) {
  std::vector<T> values, expected;
  for (const std::size_t length : lengths) {
    std::uint64_t sum = 0;
    for (const T value : std::is_integral_v<T> ? random_terms<T>(random, length) : whole_terms<T>(random, length)) {
      values.push_back(value);
      sum += static_cast<std::int64_t>(value);
    }
    expected.push_back(static_cast<T>(static_cast<std::int64_t>(sum)));
  }
  check_same(run_sums(kernel, lengths, values), expected);
}

TEST_CASE("by_key: a small example") {
  const std::vector<std::int32_t> keys = {7, 7, -1, 7, 7, 7};
  const std::vector<float> values = {1, 2, 4, 8, 16, 0.5};
  std::vector<std::int32_t> unique_keys(6);
  std::vector<float> sums(6);
  std::vector<std::uint64_t> runs(1);
  Kernel::family(kByKey)(out(unique_keys), out(sums), out(runs), in(keys), in(values), std::uint64_t{6});
  check_same(runs, {3});
  check_same<std::int32_t>({unique_keys.begin(), unique_keys.begin() + 3}, {7, -1, 7});
  check_same<float>({sums.begin(), sums.begin() + 3}, {3, 4, 24.5});
}

TEST_CASE("by_key: sizes around every boundary, at even and odd addresses") {
  Random random = seeded();
  for_each_entry(Kernel::every(kByKey), [&]<typename T>(const Kernel& kernel, T) {
    for (const std::uint32_t count : boundary_sizes({8, 12, 128, 384, 1536, 2048, 3072}, 7000)) {
      const Lengths lengths = random_lengths(random, count, std::size_t{1} << random.integer(0, 9));
      check_exact_runs<T>(kernel.shifted(random.integer(0, 1)), random, lengths);
    }
  });
}

TEST_CASE("by_key: runs that end on a boundary, or just beside it") {
  Random random = seeded();
  for_each_entry(Kernel::every(kByKey), [&]<typename T>(const Kernel& kernel, T) {
    for (const Lengths& lengths :
         {Lengths(7000, 1), Lengths(600, 12), Lengths(20, 384), Lengths{6143, 1, 1, 6143, 6145}, Lengths{20000}}) {
      check_exact_runs<T>(kernel, random, lengths);
    }
  });
}

TEST_CASE("by_key: look-back through three levels, within one run and across many") {
  Random random = seeded();
  for_each_entry(Kernel::every(kByKey, "threads=32"), [&]<typename T>(const Kernel& kernel, T) {
    constexpr std::size_t kCount = 128 * (1024 + 32 + 3) + 5;
    check_exact_runs<T>(kernel, random, {3, kCount, 2});
    for (const std::size_t longest : {300, 9000})
      check_exact_runs<T>(kernel, random, random_lengths(random, kCount, longest));
  });
}

TEST_CASE("by_key: an edge value reaches only its own run") {
  Random random = seeded();
  for_each_entry(Kernel::every(kByKey), [&]<typename T>(const Kernel& kernel, T) {
    check_runs(kernel, random_lengths(random, 7000, 3), shuffled_edge_values<T>(random, 7000));
    std::vector<T> values = random_terms<T>(random, 20000);
    for (const T edge : edge_values<T>()) values[random.bits() % values.size()] = edge;
    check_runs(kernel, random_lengths(random, values.size(), 1500), values);
  });
}

TEST_CASE("by_key: a run of -0 sums to +0") {
  Random random = seeded();
  for_each_entry(Kernel::every(kByKey), [&]<typename T>(const Kernel& kernel, T) {
    if (std::is_integral_v<T>) return;
    for (const std::size_t longest : {1, 5, 2000}) {
      const Lengths lengths = random_lengths(random, 4000, longest);
      check_same(run_sums(kernel, lengths, std::vector<T>(4000, -T{0})), std::vector<T>(lengths.size()));
    }
  });
}

TEST_CASE("by_key: float bits depend on neither the run nor the alignment") {
  Random random = seeded();
  for_each_entry(Kernel::every(kByKey), [&]<typename T>(const Kernel& kernel, T) {
    if (std::is_integral_v<T>) return;
    const std::vector<T> values = cancelling_terms<T>(random, on_emulator() ? 10000 : 300000);
    check_same(run_sums(kernel.shifted(1), {values.size()}, values), run_sums(kernel, {values.size()}, values));
  });
}

TEST_CASE("by_key: an input beyond the caches") {
  Random random = seeded();
  const Lengths lengths = random_lengths(random, on_emulator() ? 200003 : (1 << 21) + 77, 30);
  check_exact_runs<float>(Kernel::every(kByKey, "key_dtype=i32,dtype=f32").front(), random, lengths);
}

TEST_CASE("by_key: running in place is refused") {
  std::vector<std::int32_t> keys(5);
  std::vector<float> values(5), sums(5);
  std::vector<std::uint64_t> runs(1);
  Kernel::family(kByKey).check_refuses(ACCY_ERROR_OVERLAP,
                                       {inout(keys), out(sums), out(runs), in(keys), in(values), std::uint64_t{5}});
}

TEST_CASE("by_key: a run of more than 2^31 elements" * large()) {
  constexpr std::uint64_t kCount = (std::uint64_t{1} << 31) + 513;
  HugeArray<std::int32_t> keys(kCount), unique_keys(kCount);
  HugeArray<float> values(kCount), sums(kCount);
  keys.fill(4);
  keys.write(kCount - 1, {9});
  values.fill(1);
  std::vector<std::uint64_t> runs(1);
  Kernel::family(kByKey)(unique_keys, sums, out(runs), keys, values, kCount);
  check_same(runs, {2});
  check_same(unique_keys.read(0, 2), {4, 9});
  check_same(sums.read(0, 2), {0x1p31f + 512, 1});
}

TEST_CASE("by_key: the row sums of real matrices" * real_data()) {
  for (const DataFile& file : data_files("matrices")) {
    const Matrix matrix = read_matrix_market(file.path);
    Lengths lengths;
    for (std::uint32_t row = 0; row < matrix.rows; ++row)
      lengths.push_back(matrix.row_ptr[row + 1] - matrix.row_ptr[row]);
    std::erase(lengths, 0);
    check_runs(Kernel::every(kByKey, "dtype=f64").front(), lengths, matrix.values);
  }
}

}  // namespace
}  // namespace accy::conformance
