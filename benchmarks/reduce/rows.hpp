// The rows that the CPU and the GPU share.
#pragma once

#include <algorithm>
#include <numeric>

#include "benchmark.hpp"
#include "op.hpp"

namespace accy::bench {

inline constexpr std::uint64_t kLargeReduction = 1 << 26;

// Small whole numbers of either sign, so that float sums are exact in any order.
template <typename T>
std::vector<T> small_terms(std::uint64_t seed, std::size_t count) {
  return converted<T>(Random(seed).values<std::int8_t>(count, -7, 7));
}

template <Op O, typename T>
struct ReduceJob {
  Buffer<T> dst;
  Buffer<T> data;
  Buffer<T> other;  // `data` again, unless it is a dot product
  Check right;
};

template <Op O, typename T, typename AddPeers>
void add_reduce_row(Suite& suite, std::uint64_t count, AddPeers add_peers) {
  const std::string op = O == Op::kSum ? "sum" : O == Op::kMin ? "min" : "dot";
  Row row(suite, "reduce " + dtype_name<T>() + ", " + op, size_name(count),
          (O == Op::kDot ? 2 : 1) * sizeof(T) * count);
  if (!row) return;
  std::vector<T> values = small_terms<T>(1, count);
  values.back() = -8;
  const std::vector<T> factors = O == Op::kDot ? small_terms<T>(2, count) : std::vector<T>(count, 1);
  const T expected =
      O == Op::kMin ? values.back() : std::inner_product(values.begin(), values.end(), factors.begin(), T{});
  const auto dst = row.output<T>(1), data = row.input(values);
  const ReduceJob<O, T> job{dst, data, O == Op::kDot ? row.input(factors) : data,
                            [&] { return dst.read()[0] == expected; }};
  std::vector<Argument> arguments = {dst, data, count};
  if (O == Op::kDot) arguments.insert(arguments.begin() + 2, job.other);
  row.accy("reduce.reduce", "op=" + op + ",dtype=" + dtype_name<T>(), arguments, job.right);
  add_peers(row, job);
  row.measure();
}

template <typename AddPeers>
void add_reduce_rows(Suite& suite, AddPeers add_peers) {
  for (const std::uint64_t count : {1 << 12, 1 << 16, 1 << 20, 1 << 26})
    add_reduce_row<Op::kSum, float>(suite, count, add_peers);
  for (const std::uint64_t count : {10007, 1000003, (1 << 26) + 1})
    add_reduce_row<Op::kMin, float>(suite, count, add_peers);
  for (const std::uint64_t count : {1 << 12, 1 << 16, 1 << 20, 1 << 26})
    add_reduce_row<Op::kDot, double>(suite, count, add_peers);
}

template <typename K, typename T>
struct ByKeyJob {
  Buffer<K> unique_keys;
  Buffer<T> sums;
  Buffer<std::uint64_t> runs;
  Buffer<K> keys;
  Buffer<T> values;
  Check right;
};

template <typename K, typename T, typename AddPeers>
void add_by_key_row(Suite& suite, const std::string& input, std::uint64_t bytes,
                    const std::function<std::vector<K>()>& make_keys, AddPeers add_peers) {
  Row row(suite, "by_key " + dtype_name<K>() + ", " + dtype_name<T>(), input, bytes);
  if (!row) return;
  const std::vector<K> keys = make_keys();
  const std::uint64_t count = keys.size();
  const std::vector<T> values = small_terms<T>(1, count);
  std::vector<K> expected_keys;
  std::vector<T> expected_sums;
  for (std::size_t i = 0; i < count; ++i) {
    if (i == 0 || keys[i] != keys[i - 1]) {
      expected_keys.push_back(keys[i]);
      expected_sums.push_back(0);
    }
    expected_sums.back() += values[i];
  }
  const auto unique_keys = row.output<K>(count);
  const auto sums = row.output<T>(count);
  const auto runs = row.output<std::uint64_t>(1);
  const auto right = [&, size = expected_keys.size()] {
    return runs.read()[0] == size && unique_keys.read(size) == expected_keys && sums.read(size) == expected_sums;
  };
  const ByKeyJob<K, T> job{unique_keys, sums, runs, row.input(keys), row.input(values), right};
  row.accy("reduce.by_key", "key_dtype=" + dtype_name<K>() + ",dtype=" + dtype_name<T>(),
           {unique_keys, sums, runs, job.keys, job.values, count}, right);
  add_peers(row, job);
  row.measure();
}

// The runs have random lengths, with this mean.
template <typename K, typename T, typename AddPeers>
void add_random_runs_row(Suite& suite, std::uint64_t count, std::uint32_t length, AddPeers add_peers) {
  const auto make_keys = [=] {
    Random random(3);
    std::vector<K> keys(count);
    for (std::size_t i = 1; i < count; ++i) keys[i] = keys[i - 1] + random.chance(1.0 / length);
    return keys;
  };
  add_by_key_row<K, T>(suite, size_name(count) + ", runs of " + std::to_string(length),
                       (count + count / length) * (sizeof(K) + sizeof(T)), make_keys, add_peers);
}

template <typename AddPeers>
void add_by_key_rows(Suite& suite, AddPeers add_peers) {
  for (const std::uint64_t count : {1 << 12, 1 << 20, 1 << 26})
    add_random_runs_row<std::int32_t, float>(suite, count, 8, add_peers);
  for (const std::uint32_t length : {1, 8, 5000})
    add_random_runs_row<std::int64_t, double>(suite, (1 << 26) + 1, length, add_peers);
  for (const DataFile& file : data_files("matrices")) {
    if (file.name != "wiki-Vote") continue;
    const auto rows = [&] {
      std::vector<std::int64_t> keys;
      for (const MatrixEntry& entry : entries_of(read_matrix_market(file.path))) keys.push_back(entry.row);
      return keys;
    };
    add_by_key_row<std::int64_t, double>(suite, "rows of " + file.name, 0, rows, add_peers);
  }
}

}  // namespace accy::bench
