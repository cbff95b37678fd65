// The rows that the CPU and the GPU share.
#pragma once

#include <numeric>

#include "benchmark.hpp"

namespace accy::bench {

inline constexpr std::uint64_t kLargeScan = 1 << 26;

// Sums of floats are inclusive, and those of integers exclusive.
template <typename T>
struct ScanJob {
  static constexpr bool kExclusive = std::is_integral_v<T>;

  Buffer<T> sums;
  Buffer<T> data;
  Check right;
};

template <typename T, typename AddPeers>
void add_scan_row(Suite& suite, std::uint64_t count, AddPeers add_peers) {
  constexpr bool kExclusive = ScanJob<T>::kExclusive;
  Row row(suite, "prefix_sum " + dtype_name<T>() + (kExclusive ? ", exclusive" : ""), size_name(count),
          2 * sizeof(T) * count);
  if (!row) return;
  // Small whole numbers of either sign, so that float sums are exact in any order.
  Random random(1);
  std::vector<T> values(count), expected(count);
  for (T& value : values) value = static_cast<T>(static_cast<int>(random.bits() % 15) - 7);
  if constexpr (kExclusive) {
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), T{});
  } else {
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
  }
  const auto sums = row.output<T>(count);
  const ScanJob<T> job{sums, row.input(values), [&] { return sums.read() == expected; }};
  row.accy("scan.prefix_sum", "dtype=" + dtype_name<T>() + (kExclusive ? ",mode=exclusive" : ",mode=inclusive"),
           {job.sums, job.data, count}, job.right);
  add_peers(row, job);
  row.measure();
}

template <typename AddPeers>
void add_scan_rows(Suite& suite, AddPeers add_peers) {
  for (const std::uint64_t count : {1 << 12, 1 << 16, 1 << 20, 1 << 26}) add_scan_row<float>(suite, count, add_peers);
  for (const std::uint64_t count : {10007, 5000011, (1 << 27) + 1})
    add_scan_row<std::uint32_t>(suite, count, add_peers);
  for (const std::uint64_t count : {1 << 12, 1 << 20, 1 << 26}) add_scan_row<double>(suite, count, add_peers);
  for (const std::uint64_t count : {1 << 16, (1 << 26) + 1}) add_scan_row<std::uint64_t>(suite, count, add_peers);
}

}  // namespace accy::bench
