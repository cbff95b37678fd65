// The peers have no parallel form, so accy gets one thread too, unless ACCY_THREADS asks for more.
#ifdef ACCY_HAVE_VQSORT
#include <hwy/contrib/sort/vqsort.h>
#endif
#ifdef ACCY_HAVE_IPP
#include <ipp/ipps.h>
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
    if constexpr (HasValues) {
      return job.is_order({items, items + count});
    } else {
      return job.is_sorted({items, items + count}, {});
    }
  };
  row.peer({.name = name, .goal = kGoal, .check = right, .run = [=] { sort_items(items, count); }, .prepare = pack});
}

#ifdef ACCY_HAVE_IPP
// Keys alone are sorted in place. For pairs IPP gives the order, and the keys are gathered outside the timing.
template <typename K, bool HasValues>
void add_ipp(Row& row, const SortJob<K, HasValues>& job, const std::string& name) {
  constexpr IppDataType kType = std::is_same_v<K, float> ? ipp32f : sizeof(K) == 4 ? ipp32u : ipp64u;
  const auto count = static_cast<int>(job.host_keys.size());
  int bytes = 0;
  (HasValues ? ippsSortRadixIndexGetBufferSize : ippsSortRadixGetBufferSize)(count, kType, &bytes);
  auto* buffer = static_cast<Ipp8u*>(row.scratch(bytes));
  Peer peer{.name = name, .goal = 1.5, .check = job.right()};
  if constexpr (HasValues) {
    peer.run = [=, &job] {
      const K* keys = job.keys.get();
      std::int32_t* order = job.sorted_values.get();
      if constexpr (kType == ipp32f) ippsSortRadixIndexAscend_32f(keys, sizeof(K), order, count, buffer);
      if constexpr (kType == ipp32u) ippsSortRadixIndexAscend_32u(keys, sizeof(K), order, count, buffer);
      if constexpr (kType == ipp64u)
        ippsSortRadixIndexAscend_64u(reinterpret_cast<const Ipp64u*>(keys), sizeof(K), order, count, buffer);
    };
    peer.check = [&job] { return job.is_order(job.sorted_values.read()); };
  } else {
    peer.prepare = [&job] { std::ranges::copy(job.host_keys, job.sorted_keys.get()); };
    peer.run = [=, &job] { ippsSortRadixAscend_32u_I(job.sorted_keys.get(), count, buffer); };
  }
  row.peer(peer);
}
#endif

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
  const std::string threads = device(suite).cpu_threads == 1 ? " (one thread each)" : " (one thread)";
  add_sort_rows(suite, [&](Row& row, const auto& job) {
    add_peer(row, job, kPeer + threads);
#ifdef ACCY_HAVE_IPP
    add_ipp(row, job, "IPP" + threads);
#endif
  });
}

}  // namespace accy::bench
