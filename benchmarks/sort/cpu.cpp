#ifdef ACCY_HAVE_VQSORT
#include <hwy/contrib/sort/vqsort.h>
#endif

#include <algorithm>

#include "rows.hpp"

namespace accy::bench {
namespace {

// The peer sorts key << 32 | value in place, which makes it stable. Packing and unpacking are not timed.
void add_packed_peer(Row& row, const SortJob& job, const std::string& name, double goal,
                     const std::function<void(std::uint64_t*, std::size_t)>& sort) {
  const std::size_t count = job.host_keys.size();
  auto* packed = static_cast<std::uint64_t*>(row.scratch(count * sizeof(std::uint64_t)));
  const auto right = [=, &job] {
    Keys keys(count);
    std::transform(packed, packed + count, keys.begin(), [](std::uint64_t pair) { return pair >> 32; });
    return job.is_sorted(keys, {packed, packed + count});
  };
  const auto pack = [=, &job] {
    for (std::size_t i = 0; i < count; ++i) packed[i] = std::uint64_t{job.host_keys[i]} << 32 | i;
  };
  row.peer({.name = name, .goal = goal, .check = right, .run = [=] { sort(packed, count); }, .prepare = pack});
}

}  // namespace

void add_rows(Suite& suite) {
  add_sort_rows(suite, [](Row& row, const SortJob& job) {
#ifdef ACCY_HAVE_VQSORT
    static const hwy::Sorter sorter;
    add_packed_peer(row, job, "VQSort (one thread)", 1.5,
                    [](std::uint64_t* pairs, std::size_t count) { sorter(pairs, count, hwy::SortAscending()); });
#else
    add_packed_peer(row, job, "std::sort (one thread)", 0,
                    [](std::uint64_t* pairs, std::size_t count) { std::sort(pairs, pairs + count); });
#endif
  });
}

}  // namespace accy::bench
