// The CPU's scan and sort under pools that the machine's own cannot stand for: wider, or with a suspended thread.
#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>
#include <vector>

#include "scan/prefix_sum.hpp"
#include "sort/radix_pairs.hpp"
#include "testdata/random.hpp"

namespace accy {
namespace {

accy_thread_pool pool_of(u32 threads) {
  const auto parallel_for = [](void* state, uint64_t count, accy_task task, void* closure) {
    std::atomic<uint64_t> taken = 0;
    std::vector<std::jthread> workers(reinterpret_cast<uintptr_t>(state));
    for (u32 worker = 0; worker < workers.size(); ++worker) {
      workers[worker] = std::jthread([&, worker] {
        for (uint64_t i = taken++; i < count; i = taken++) task(closure, count - 1 - i, worker);
      });
    }
  };
  return {ACCY_HOST_ABI_VERSION, threads, reinterpret_cast<void*>(uintptr_t{threads}), parallel_for};
}

TEST_CASE("float prefix sums have the same bits for any number of threads") {
  const auto terms = data::Random(1).values<float>(1000003, -1000, 1000);
  const auto sums_with = [&](u32 threads) {
    const accy_thread_pool pool = pool_of(threads);
    std::vector<float> sums = terms;
    scan::prefix_sum<false, float, double>(cpu::Context(pool), sums.data(), sums.data(), sums.size());
    return sums;
  };
  const auto serial = sums_with(1);
  for (const u32 threads : {2, 7}) CHECK((sums_with(threads) == serial));
}

TEST_CASE("the other threads pass a suspended thread, and leave its two chunks to it") {
  constexpr u64 kChunks = 100;
  constexpr u64 kSize = scan::kChunk<u32>;
  const std::vector<u32> input(kChunks * kSize);
  std::vector<u64> befores(kChunks), buffered(kChunks), expected(kChunks);
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<std::atomic<u32>> readers(kChunks);
  std::atomic<u64> prepared = 0, finished = 0, readers_while_finishing = 0;
  const auto prepare = [&](const scan::Chunk<u32>& chunk, u32* buffer) {
    const u64 index = chunk.begin / kSize;
    ++readers[index];
    const bool is_suspended = ++prepared == 1;
    while (is_suspended && finished < kChunks - 2) std::this_thread::yield();
    *buffer = index;
    --readers[index];
    return u64{1};
  };
  const auto finish = [&](const scan::Chunk<u32>& chunk, const u32* buffer, u64 before, u64) {
    const u64 index = chunk.begin / kSize;
    readers_while_finishing += readers[index];
    befores[index] = before;
    buffered[index] = *buffer;
    ++finished;
  };
  const accy_thread_pool pool = pool_of(3);
  CHECK(scan::for_each_chunk<u64, u32>(cpu::Context(pool), input.data(), input.size(), prepare, finish) == kChunks);
  CHECK(finished == kChunks);
  CHECK(readers_while_finishing == 0);
  CHECK(befores == expected);
  CHECK(buffered == expected);
}

TEST_CASE("the sort is stable for any number of threads") {
  data::Random random(2);
  std::vector<u32> keys(300007);
  for (u32& key : keys) key = static_cast<u32>(random.bits()) >> random.bits() % 32;
  std::vector<i32> expected(keys.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(), [&](i32 a, i32 b) { return keys[a] < keys[b]; });
  for (const u32 threads : {1, 5, 40}) {
    const accy_thread_pool pool = pool_of(threads);
    std::vector<u32> sorted_keys(keys.size());
    std::vector<i32> order(keys.size());
    cpu::Arena measure(threads);
    const sort::Workspace measured(measure, keys.size());
    std::vector<u64> memory(ceil_div<u64>(measure.used_bytes(), sizeof(u64)));
    cpu::Arena arena(threads, memory.data(), measure.used_bytes());
    sort::radix_pairs(cpu::Context(pool), sorted_keys.data(), order.data(), keys.data(), nullptr, keys.size(), 32,
                      {arena, keys.size()});
    CHECK((order == expected));
  }
}

}  // namespace
}  // namespace accy
