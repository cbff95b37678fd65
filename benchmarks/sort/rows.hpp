// The rows that the CPU and the GPU share.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "benchmark.hpp"

namespace accy::bench {

// The values are 0, 1, 2…, and no key has a bit set above `key_bits`. Without values, their buffers are unused.
template <typename K, bool HasValues>
struct SortJob {
  bool is_sorted(const std::vector<K>& result_keys, const std::vector<std::int32_t>& result_values) const {
    if constexpr (!HasValues) {
      return std::ranges::is_sorted(result_keys) && checksum(result_keys) == checksum(host_keys);
    }
    // Strictly ascending (key, value) pairs that all come from the input are its stable sort.
    for (std::size_t i = 0; i < host_keys.size(); ++i) {
      if (i > 0 && std::pair(result_keys[i - 1], result_values[i - 1]) >= std::pair(result_keys[i], result_values[i])) {
        return false;
      }
      const auto origin = static_cast<std::size_t>(result_values[i]);
      if (origin >= host_keys.size() || host_keys[origin] != result_keys[i]) return false;
    }
    return true;
  }

  // For a peer that gives the values alone.
  bool is_order(const std::vector<std::int32_t>& result_values) const {
    std::vector<K> result_keys(result_values.size());
    std::ranges::transform(result_values, result_keys.begin(), [&](std::int32_t i) { return host_keys.at(i); });
    return is_sorted(result_keys, result_values);
  }

  // The same for any order of the keys.
  static std::uint64_t checksum(const std::vector<K>& all) {
    std::uint64_t sum = 0;
    for (const K key : all) sum += Random(std::hash<K>()(key)).bits();
    return sum;
  }

  Check right() const {
    return [this] { return is_sorted(sorted_keys.read(), sorted_values.read()); };
  }

  const std::vector<K>& host_keys;
  std::uint32_t key_bits;
  Buffer<K> sorted_keys;
  Buffer<std::int32_t> sorted_values;
  Buffer<K> keys;
  Buffer<std::int32_t> values;
};

template <typename K, bool HasValues = true, typename AddPeers>
void add_sort_row(Suite& suite, const std::string& input, const std::function<std::vector<K>()>& make_keys,
                  AddPeers add_peers) {
  Row row(suite, "radix_pairs " + dtype_name<K>() + (HasValues ? "" : ", keys only"), input);
  if (!row) return;
  const std::vector<K> keys = make_keys();
  const auto count = static_cast<std::uint32_t>(keys.size());
  std::vector<std::int32_t> values(HasValues ? count : 1);
  std::iota(values.begin(), values.end(), 0);
  std::uint32_t key_bits = 8 * sizeof(K);
  if constexpr (std::is_integral_v<K>)
    key_bits = std::bit_width(std::accumulate(keys.begin(), keys.end(), K{1}, std::bit_or()));
  const SortJob<K, HasValues> job{keys,
                                  key_bits,
                                  row.output<K>(count),
                                  row.output<std::int32_t>(values.size()),
                                  row.input(keys),
                                  row.input(values)};
  const std::string dtype = "dtype=" + dtype_name<K>();
  if constexpr (HasValues) {
    row.accy("sort.radix_pairs", dtype + ",keys_only=false",
             {job.sorted_keys, job.sorted_values, job.keys, job.values, count, key_bits}, job.right());
  } else {
    row.accy("sort.radix_pairs", dtype + ",keys_only=true", {job.sorted_keys, job.keys, count, key_bits}, job.right());
  }
  add_peers(row, job);
  row.measure();
}

template <typename K, bool HasValues = true, typename AddPeers>
void add_random_sort_row(Suite& suite, std::uint32_t count, const std::string& kind, K (*key_from)(std::uint64_t),
                         AddPeers add_peers) {
  const auto make_keys = [=] {
    Random random(1);
    std::vector<K> keys(count);
    for (K& key : keys) key = key_from(random.bits());
    return keys;
  };
  add_sort_row<K, HasValues>(suite, size_name(count) + ", " + kind, make_keys, add_peers);
}

template <typename AddPeers>
void add_sort_rows(Suite& suite, AddPeers add_peers) {
  using std::uint32_t, std::uint64_t;
  const auto low_half = [](uint64_t bits) { return static_cast<uint32_t>(bits); };
  for (const uint32_t count : {1 << 12, 1 << 16, 1 << 20, 1 << 26})
    add_random_sort_row<uint32_t>(suite, count, "uniform", low_half, add_peers);
  add_random_sort_row<uint32_t>(
      suite, 3000017, "20 bits", [](uint64_t bits) { return static_cast<uint32_t>(bits >> 44); }, add_peers);
  add_random_sort_row<uint32_t>(
      suite, 1 << 22, "power law", [](uint64_t bits) { return static_cast<uint32_t>(bits) >> (bits >> 59); },
      add_peers);
  for (const DataFile& file : data_files("matrices")) {
    if (file.name != "wiki-Vote" && file.name != "luxembourg_osm") continue;
    const auto columns = [&] { return converted<uint32_t>(read_matrix_market(file.path).cols); };
    add_sort_row<uint32_t>(suite, "columns of " + file.name, columns, add_peers);
  }

  const auto any = [](uint64_t bits) { return bits; };
  const auto around_zero = [](uint64_t bits) { return static_cast<float>(Random(bits).real(-1, 1)); };
  for (const uint32_t count : {1 << 12, 1 << 20, 1 << 25})
    add_random_sort_row<uint64_t>(suite, count, "uniform", any, add_peers);
  add_random_sort_row<uint64_t>(
      suite, 3000017, "10000 distinct", [](uint64_t bits) { return Random(bits % 10000).bits(); }, add_peers);
  for (const uint32_t count : {1 << 12, 1 << 20, 1 << 25})
    add_random_sort_row<float>(suite, count, "from -1 to 1", around_zero, add_peers);
  for (const uint32_t count : {1 << 12, 1 << 20, 1 << 25})
    add_random_sort_row<uint32_t, false>(suite, count, "uniform", low_half, add_peers);
}

}  // namespace accy::bench
