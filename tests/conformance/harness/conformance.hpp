// What a conformance test needs. One program runs on one device, chosen on its command line, so a test names none:
//
//   TEST_CASE("prefix sums match a serial loop") {
//     const Kernel scan = Kernel::family("scan.prefix_sum", "dtype=u32");
//     Random random = seeded();
//     for (const std::uint64_t n : boundary_sizes({32, 256}, 3000)) {
//       const auto data = random.values<std::uint32_t>(n, 0, 1000);
//       std::vector<std::uint32_t> sums(n);
//       scan(out(sums), in(data), n);
//       check_same(sums, reference(data));
//     }
//   }
//
// A launch copies each buffer to the device between guard zones, poisons outputs and the workspace, runs, and copies
// the results back. It fails the test if a guard zone or an input changed.
#pragma once

#include <doctest/doctest.h>

#include <accy/accy.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "testdata/data_folder.hpp"
#include "testdata/matrix.hpp"
#include "testdata/numbers.hpp"
#include "testdata/points.hpp"
#include "testdata/random.hpp"

namespace accy::conformance {

using namespace accy::data;

// ---- The run ----

const accy_device_info& device();
inline bool on_emulator() { return device().kind == ACCY_DEVICE_EMULATOR; }
inline bool on_cpu() { return device().kind == ACCY_DEVICE_CPU; }
inline bool on_cuda() { return device().kind == ACCY_DEVICE_CUDA; }

struct Large : doctest::skip {
  void fill(doctest::detail::TestCase& test) const {
    skip::fill(test);
    test.m_test_suite = "large";
  }
};

// Decorators for cases that report as skipped unless asked for: TEST_CASE("..." * large()).
Large large();              // needs gigabytes; runs with ACCY_TEST_LARGE=1, and is the suite "large"
doctest::skip real_data();  // reads data_files(); runs with ACCY_DATA_DIR

// Seeded by the test case's name and ACCY_TEST_SEED.
Random seeded();

// Ascending and at most `limit`: 0, 1, 2, each boundary and its double with one less and one more, and three at random.
std::vector<std::uint32_t> boundary_sizes(const std::vector<std::uint32_t>& boundaries, std::uint32_t limit);

// ---- Types ----

// Calls visit(T{}) for the one of `Types` that `name` names.
template <typename... Types, typename Visit>
void with_dtype(const std::string& name, Visit visit) {
  if (!((name == dtype_name<Types>() && (visit(Types{}), true)) || ...)) FAIL("this test has no type ", name);
}

// Values at which comparisons and sums go wrong.
template <typename T>
std::vector<T> edge_values() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    // A float would round these two together, and they differ from 0 and 1 in their upper half alone.
    constexpr T kHigh = T{1} << (Limits::digits - 7);
    return {0, 1, static_cast<T>(-1), Limits::min(), Limits::max(), Limits::max() / 2 + 1, kHigh, kHigh + 1};
  } else {
    const T tiny = Limits::denorm_min(), nan = Limits::quiet_NaN(), infinity = Limits::infinity();
    return {0, -T{0}, -1, tiny, nan, -nan, infinity, -infinity};
  }
}

template <typename T>
std::vector<T> shuffled_edge_values(Random& random, std::size_t count) {
  const auto edges = edge_values<T>();
  std::vector<T> values(count);
  for (T& value : values) value = edges[random.bits() % edges.size()];
  return values;
}

// Integers cover their range, so that sums wrap. Floats lie within 1000 of 0.
template <typename T>
std::vector<T> random_terms(Random& random, std::size_t count) {
  std::vector<T> terms(count);
  for (T& term : terms)
    term = std::is_integral_v<T> ? static_cast<T>(random.bits()) : static_cast<T>(random.real(-1000, 1000));
  return terms;
}

// ---- Arguments ----

struct Argument {
  enum class Role { kScalar, kIn, kOut, kInOut, kResident };

  Argument(Role how, accy_arg what) : role(how), arg(what) {}
  // A scalar. Its C++ type must match the entry's.
  template <typename T>
  requires std::is_arithmetic_v<T> Argument(T value) : arg(to_arg(value)) {}

  // Starts the buffer this many elements past an aligned address.
  Argument shifted(std::size_t elements) const {
    Argument result = *this;
    result.shift = elements;
    return result;
  }

  Role role = Role::kScalar;
  accy_arg arg;
  std::size_t shift = 0;
};

// A vector given twice is one buffer on the device. An empty one is passed as null, unless it is shifted.
template <typename T>
Argument in(const std::vector<T>& values) {
  return {Argument::Role::kIn, accy_const_buffer(type_of<T>, values.data(), values.size())};
}
// Starts with every bit set: NaN, or -1.
template <typename T>
Argument out(std::vector<T>& values) {
  return {Argument::Role::kOut, accy_buffer(type_of<T>, values.data(), values.size())};
}
template <typename T>
Argument inout(std::vector<T>& values) {
  return {Argument::Role::kInOut, accy_buffer(type_of<T>, values.data(), values.size())};
}

std::shared_ptr<std::byte> allocate(std::size_t bytes);
void upload(void* to, const void* from, std::size_t bytes);
void download(void* to, const void* from, std::size_t bytes);
void fill_with(void* to, const void* element, std::size_t element_bytes, std::size_t count);

// For large cases: lives on the device alone, unguarded, and is passed as it is. It starts undefined.
template <typename T>
class HugeArray {
 public:
  explicit HugeArray(std::size_t size) : memory_(allocate(size * sizeof(T))), size_(size) {}

  void fill(T value) { fill_with(at(0), &value, sizeof(T), size_); }
  void write(std::size_t first, const std::vector<T>& values) {
    upload(at(first), values.data(), values.size() * sizeof(T));
  }
  std::vector<T> read(std::size_t first, std::size_t count) const {
    std::vector<T> values(count);
    download(values.data(), at(first), count * sizeof(T));
    return values;
  }
  operator Argument() const { return {Argument::Role::kResident, accy_buffer(type_of<T>, at(0), size_)}; }

 private:
  std::byte* at(std::size_t index) const { return memory_.get() + index * sizeof(T); }

  std::shared_ptr<std::byte> memory_;
  std::size_t size_;
};

// ---- Kernels ----

class Kernel {
 public:
  static Kernel target(const std::string& target);
  // Resolves at each call, as accy_kernel_load_family does.
  static Kernel family(const std::string& family, const std::string& parameters = "");
  // Every entry of the family in the bundle that has these parameters, like "dtype=f32,mode=exclusive". One left out
  // may have any value. Fails if there is none.
  static std::vector<Kernel> every(const std::string& family, const std::string& parameters = "");

  // The target, or the family and parameters.
  const std::string& name() const { return name_; }
  // Of a kernel from target() or every(). Empty where the entry lacks the parameter.
  std::string parameter(const std::string& name) const;

  // The same kernel, with every buffer shifted.
  Kernel shifted(std::size_t elements) const;

  void launch(const std::vector<Argument>& arguments) const;
  template <typename... Arguments>
  void operator()(const Arguments&... arguments) const {
    launch({Argument(arguments)...});
  }

  // Only the scalars count.
  std::size_t workspace_size(const std::vector<Argument>& arguments) const;

  // Checks that the call fails with `status` and writes nothing. Returns the message.
  std::string check_refuses(accy_status status, const std::vector<Argument>& arguments) const;

 private:
  Kernel(accy_kernel* handle, const accy_entry* entry, std::string name);

  std::shared_ptr<accy_kernel> handle_;
  const accy_entry* entry_;
  std::string name_;
  std::size_t shift_ = 0;
};

// ---- Checks. A failure names the first wrong element and the latest launch. ----

struct Place {
  const char* file;
  int line;
  static Place here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

void report_sizes(std::size_t actual, std::size_t expected, Place place);
void report_mismatch(std::size_t index, double actual, double expected, Place place);

// Bit for bit.
template <typename T>
void check_same(const std::vector<T>& actual, const std::vector<T>& expected, Place place = Place::here()) {
  report_sizes(actual.size(), expected.size(), place);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::memcmp(static_cast<const void*>(&actual[i]), static_cast<const void*>(&expected[i]), sizeof(T)) != 0) {
      return report_mismatch(i, widened(actual[i]), widened(expected[i]), place);
    }
  }
}

// Within the error bound of a serial sum.
template <typename T>
void check_sums(const std::vector<T>& actual, const std::vector<Sum>& expected, bool may_flush = false,
                Place place = Place::here()) {
  report_sizes(actual.size(), expected.size(), place);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!expected[i].admits(actual[i], may_flush)) {
      return report_mismatch(i, widened(actual[i]), expected[i].value(), place);
    }
  }
}

}  // namespace accy::conformance
