// The rows that the CPU and the GPU share.
#pragma once

#include <bit>
#include <numeric>

#include "benchmark.hpp"

namespace accy::bench {

using Keys = std::vector<std::uint32_t>;

// The values are 0, 1, 2…, and no key has a bit set above `key_bits`.
struct SortJob {
  // Strictly ascending (key, value) pairs that all come from the input are its stable sort.
  bool is_sorted(const Keys& result_keys, const std::vector<std::int32_t>& result_values) const {
    for (std::size_t i = 0; i < host_keys.size(); ++i) {
      if (i > 0 && std::pair(result_keys[i - 1], result_values[i - 1]) >= std::pair(result_keys[i], result_values[i])) {
        return false;
      }
      const auto origin = static_cast<std::size_t>(result_values[i]);
      if (origin >= host_keys.size() || host_keys[origin] != result_keys[i]) return false;
    }
    return true;
  }

  Check right() const {
    return [this] { return is_sorted(sorted_keys.read(), sorted_values.read()); };
  }

  const Keys& host_keys;
  std::uint32_t key_bits;
  Buffer<std::uint32_t> sorted_keys;
  Buffer<std::int32_t> sorted_values;
  Buffer<std::uint32_t> keys;
  Buffer<std::int32_t> values;
};

inline void add_sort_rows(Suite& suite, const std::function<void(Row&, const SortJob&)>& add_peers) {
  const auto add = [&](const std::string& input, const std::function<Keys()>& make_keys) {
    Row row(suite, "radix_pairs u32", input);
    if (!row) return;
    const Keys keys = make_keys();
    const auto count = static_cast<std::uint32_t>(keys.size());
    std::vector<std::int32_t> values(count);
    std::iota(values.begin(), values.end(), 0);
    const std::uint32_t key_bits = std::bit_width(std::accumulate(keys.begin(), keys.end(), 1u, std::bit_or()));
    const SortJob job{keys,
                      key_bits,
                      row.output<std::uint32_t>(count),
                      row.output<std::int32_t>(count),
                      row.input(keys),
                      row.input(values)};
    row.accy("sort.radix_pairs", "dtype=u32",
             {job.sorted_keys, job.sorted_values, job.keys, job.values, count, key_bits}, job.right());
    add_peers(row, job);
    row.measure();
  };
  const auto add_random = [&](std::uint32_t count, const std::string& kind, std::uint32_t (*key_from)(std::uint64_t)) {
    add(size_name(count) + ", " + kind, [=] {
      Random random(1);
      Keys keys(count);
      for (std::uint32_t& key : keys) key = key_from(random.bits());
      return keys;
    });
  };

  for (const std::uint32_t count : {1 << 12, 1 << 16, 1 << 20, 1 << 26}) {
    add_random(count, "uniform", [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); });
  }
  add_random(3000017, "20 bits", [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits >> 44); });
  add_random(1 << 22, "power law", [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits) >> (bits >> 59); });
  for (const DataFile& file : data_files("matrices")) {
    if (file.name != "wiki-Vote" && file.name != "luxembourg_osm") continue;
    add("columns of " + file.name, [&] {
      const Matrix matrix = read_matrix_market(file.path);
      return Keys(matrix.cols.begin(), matrix.cols.end());
    });
  }
}

}  // namespace accy::bench
