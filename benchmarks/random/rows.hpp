// The rows of both families, which the CPU and the GPU share but for their sizes and peers.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "../../tests/conformance/random/reference.hpp"
#include "benchmark.hpp"

namespace accy::bench {

inline constexpr std::uint64_t kSeed = 0x243F6A8885A308D3;

template <typename T>
std::string dtype_name() {
  return std::is_same_v<T, float> ? "f32" : std::is_signed_v<T> ? "i32" : "u32";
}

// Compares about a thousand results, the last among them: the reference is too slow for all.
template <typename T>
Check spot_check(const Buffer<T>& results, auto is_right) {
  return [results, is_right] {
    const std::vector<T> values = results.read();
    const std::size_t step = values.size() / 1000 | 1;
    for (std::size_t i = (values.size() - 1) % step; i < values.size(); i += step) {
      if (!is_right(i, values[i])) return false;
    }
    return true;
  };
}

// Calls add_peers(row, results, samples, check).
template <typename T>
void add_fold_rows(Suite& suite, std::initializer_list<std::pair<std::uint32_t, std::uint32_t>> shapes,
                   auto add_peers) {
  const WordPair key = halves(kSeed);
  for (const auto& shape : shapes) {
    const std::uint32_t count = shape.first;
    const std::uint32_t samples = shape.second;
    Row row(suite, "threefry_fold " + dtype_name<T>(), size_name(count) + " x " + std::to_string(samples));
    if (!row) continue;
    const auto results = row.output<T>(count);
    const Check right =
        spot_check(results, [=](std::uint32_t i, T value) { return value == serial_fold<T>(i, samples, key, 20); });
    row.accy("random.threefry_fold", "dtype=" + dtype_name<T>(), {results, count, samples, key[0], key[1]}, right);
    add_peers(row, results, samples, right);
    row.measure();
  }
}

// Calls add_peers(row, results, offset, check).
template <typename T>
void add_stream_rows(Suite& suite, auto add_peers) {
  const std::pair<std::uint64_t, std::uint64_t> shapes[] = {
      {1 << 12, 0}, {1 << 16, 0}, {1 << 20, 0}, {1 << 26, 0}, {(1 << 26) + 1, 1}};
  for (const auto& shape : shapes) {
    const std::uint64_t count = shape.first;
    const std::uint64_t offset = shape.second;
    Row row(suite, "threefry " + dtype_name<T>(), size_name(count) + (offset == 0 ? "" : ", odd offset"), 4 * count);
    if (!row) continue;
    const auto results = row.output<T>(count);
    const Check right = spot_check(
        results, [=](std::uint64_t i, T value) { return value == serial_element<T>(kSeed, offset + i, 20); });
    row.accy("random.threefry", "dtype=" + dtype_name<T>(), {results, count, kSeed, offset}, right);
    add_peers(row, results, offset, right);
    row.measure();
  }
}

// Peers give other numbers, so only their mean and variance can be checked.
inline Check has_normal_moments(const Buffer<float>& results) {
  return [results] {
    double sum = 0;
    double squares = 0;
    for (const double value : results.read()) {
      sum += value;
      squares += value * value;
    }
    const auto count = static_cast<double>(results.size());
    return std::abs(sum) < 5 * std::sqrt(count) && std::abs(squares - count) < 5 * std::sqrt(2 * count);
  };
}

// Calls add_peers(row, results).
void add_normal_rows(Suite& suite, auto add_peers) {
  for (const std::uint64_t count : {1 << 12, 1 << 16, 1 << 20, 1 << 26}) {
    Row row(suite, "threefry normal", size_name(count), 4 * count);
    if (!row) continue;
    const auto results = row.output<float>(count);
    row.accy("random.threefry", "distribution=normal", {results, count, kSeed, std::uint64_t{0}},
             spot_check(results, [](std::uint64_t i, float value) { return SerialNormal(kSeed, i).admits(value); }));
    add_peers(row, results);
    row.measure();
  }
}

}  // namespace accy::bench
