// The CPU's kernels run on the caller's thread, whose stack may have only 64 KiB.
#include <doctest/doctest.h>
#include <pthread.h>

#include <accy/accy.hpp>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "testdata/random.hpp"

namespace accy {
namespace {

// The rest is for the C library and the caller.
constexpr std::ptrdiff_t kMostBytes = 56 << 10;

// Runs `work` on a large stack that is filled with a pattern, and sees how far down the pattern was overwritten.
std::ptrdiff_t stack_bytes_of(const std::function<void()>& work) {
  constexpr unsigned char kPattern = 0xa5;
  std::vector<unsigned char> stack(4 << 20, kPattern);
  struct Task {
    const std::function<void()>& work;
    const unsigned char* top;
  } task{work, nullptr};
  const auto run = [](void* argument) -> void* {
    Task& own = *static_cast<Task*>(argument);
    own.top = static_cast<const unsigned char*>(__builtin_frame_address(0));
    own.work();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread{};
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstack(&attributes, stack.data(), stack.size()) == 0);
  REQUIRE(pthread_create(&thread, &attributes, run, &task) == 0);
  REQUIRE(pthread_join(thread, nullptr) == 0);
  pthread_attr_destroy(&attributes);
  return task.top - &*std::ranges::find_if(stack, [](unsigned char byte) { return byte != kPattern; });
}

template <typename... Arguments>
void check_fits(const char* family, const char* parameters, const Arguments&... arguments) {
  const Bundle bundle(STACK_KERNELS);
  Kernel kernel(bundle, Device("cpu"), family, parameters);
  CAPTURE(doctest::String(family));
  CHECK(stack_bytes_of([&] { kernel(arguments...); }) <= kMostBytes);
}

TEST_CASE("the sort fits a small stack, however often it splits a bucket") {
  data::Random random(1);
  for (const std::uint32_t count : {1000, 20000, 300000}) {
    std::vector<std::uint32_t> keys(count), sorted_keys(count);
    std::vector<std::int32_t> order(count);
    for (const double skewed_share : {0.0, 0.9}) {
      for (std::uint32_t& key : keys) {
        key = random.chance(skewed_share) ? random.bits() % 8 : random.bits() >> (32 + random.bits() % 32);
      }
      check_fits("sort.radix_pairs", "dtype=u32,numbered=true", Span(sorted_keys), Span(order), Span(keys), count, 32u);
    }
  }
}

TEST_CASE("the scan, the select and the histogram fit a small stack") {
  constexpr std::uint32_t kCount = 100000;
  const auto values = data::Random(2).values<float>(kCount, 0, 1);
  std::vector<float> sums(kCount);
  check_fits("scan.prefix_sum", "", Span(sums), Span(values), std::uint64_t{kCount});
  std::vector<std::int64_t> indices(kCount);
  std::vector<std::uint64_t> selected(1);
  check_fits("compaction.select", "output=indices", Span(indices), Span(selected), Span(values), std::uint64_t{kCount});
  for (const std::uint32_t bins : {10, 10000, 1000000}) {
    std::vector<std::int32_t> counts(bins);
    check_fits("histogram.histogram", "", Span(counts), Span(values), bins, kCount, 0.0f, 1.0f / bins);
  }
}

TEST_CASE("the grids fit a small stack") {
  constexpr std::uint32_t kCount = 50000;
  constexpr std::uint32_t kSide = 1000;
  constexpr float kRadius = 1;
  data::Random random(3);
  const auto x = random.values<float>(kCount, 0, kSide);
  const auto y = random.values<float>(kCount, 0, kSide);
  std::vector<std::int32_t> order(kCount), offsets(kSide * kSide + 1), neighbors(kCount);
  check_fits("spatial.grid_build", "", Span(order), Span(offsets), Span(x), Span(y), kCount, 0.0f, 0.0f, 1.0f, kSide,
             kSide);
  check_fits("spatial.grid_neighbor_count", "offsets_dtype=i32", Span(neighbors), Span(x), Span(y), Span(order),
             Span(offsets), kCount, 0.0f, 0.0f, 1.0f, kSide, kSide, 1u, kRadius);
  check_fits("spatial.neighbor_count", "", Span(neighbors), Span(x), Span(y), kCount, kRadius);
}

TEST_CASE("a neighbour list fits a small stack") {
  constexpr std::uint32_t kCount = 2000;
  constexpr std::uint64_t kCapacity = 400000;
  const auto positions = data::Random(4).values<double>(3 * kCount, 0, 1);
  const std::vector<double> box = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  std::vector<std::int64_t> offsets(kCount + 1);
  std::vector<std::int32_t> neighbors(kCapacity), shifts(3 * kCapacity);
  check_fits("spatial.neighbor_list", "dtype=f64,periodic=true", Span(offsets), Span(neighbors), Span(shifts),
             Span(positions), Span(box), kCount, kCapacity, 0.28, 7u);
}

}  // namespace
}  // namespace accy
