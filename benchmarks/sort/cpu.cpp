// The peers have no parallel form, so accy gets one thread too, unless ACCY_THREADS asks for more.
#ifdef ACCY_HAVE_VQSORT
#include <hwy/contrib/sort/vqsort.h>
#endif

#include <algorithm>
#include <cstdlib>

#include "rows.hpp"
#include "suite.hpp"

namespace accy::bench {
namespace {

__extension__ using Wide = unsigned __int128;

#ifdef ACCY_HAVE_VQSORT
constexpr const char* kPeer = "VQSort";
constexpr double kGoal = 1.5;

template <typename Item>
void sort_items(Item* items, std::size_t count) {
  static const hwy::Sorter sorter;
  using Known = std::conditional_t<std::is_same_v<Item, Wide>, hwy::uint128_t, Item>;
  sorter(reinterpret_cast<Known*>(items), count, hwy::SortAscending());
}
#else
constexpr const char* kPeer = "std::sort";
constexpr double kGoal = 0;

template <typename Item>
void sort_items(Item* items, std::size_t count) {
  std::sort(items, items + count);
}
#endif

// An unsigned number that ascends with the key.
template <typename K>
auto ascending_bits(K key) {
  if constexpr (std::is_integral_v<K>) {
    return key;
  } else {
    const auto bits = std::bit_cast<std::uint32_t>(key);
    return key < 0 ? ~bits : bits | 0x80000000;
  }
}

// The peer sorts in place. A pair is one integer with the value below the key, which makes the sort stable. Packing and
// unpacking are not timed.
template <typename K, bool HasValues>
void add_peer(Row& row, const SortJob<K, HasValues>& job, const std::string& name) {
  using Item = std::conditional_t<HasValues, std::conditional_t<sizeof(K) == 4, std::uint64_t, Wide>, K>;
  const std::size_t count = job.host_keys.size();
  auto* items = static_cast<Item*>(row.scratch(count * sizeof(Item)));
  const auto pack = [=, &job] {
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = ascending_bits(job.host_keys[i]);
      if constexpr (HasValues) items[i] = items[i] << 8 * sizeof(K) | i;
    }
  };
  const auto right = [=, &job] {
    std::vector<K> keys(items, items + count);
    const std::vector<std::int32_t> values(items, items + count);
    if constexpr (HasValues)
      std::ranges::transform(values, keys.begin(), [&](std::int32_t i) { return job.host_keys.at(i); });
    return job.is_sorted(keys, values);
  };
  row.peer({.name = name, .goal = kGoal, .check = right, .run = [=] { sort_items(items, count); }, .prepare = pack});
}

}  // namespace

void add_rows(Suite& suite) {
  static const accy_thread_pool kOneThread{ACCY_HOST_ABI_VERSION, 1, nullptr,
                                           [](void*, std::uint64_t count, accy_task task, void* closure) {
                                             for (std::uint64_t index = 0; index < count; ++index)
                                               task(closure, index, 0);
                                           }};
  if (std::getenv("ACCY_THREADS") == nullptr) {
    const accy_device_options options{.size = sizeof options, .pool = &kOneThread};
    suite.device = Device("cpu", &options);
  }
  const std::string name = kPeer + std::string(device(suite).cpu_threads == 1 ? " (one thread each)" : " (one thread)");
  add_sort_rows(suite, [&](Row& row, const auto& job) { add_peer(row, job, name); });
}

}  // namespace accy::bench
