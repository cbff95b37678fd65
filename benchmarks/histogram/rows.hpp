// The histogram's rows, which the CPU and the GPU share but for their sizes and peers.
#pragma once

#include <cstdlib>
#include <string>
#include <tuple>

#include "../../tests/conformance/histogram/reference.hpp"
#include "benchmark.hpp"

namespace accy::bench {

template <typename T>
struct HistogramJob {
  AxisFor<T> axis;
  Buffer<T> values;
  Buffer<std::int32_t> counts;
  // Peers find a bin by other arithmetic, so this lets them move the values next to an edge.
  Check nearly_right;
};

// Rounding moves a value by a few parts in 2^24 of the range, and never further than the next bin.
inline bool nearly_same(const std::vector<std::int32_t>& counts, const std::vector<std::int32_t>& expected) {
  std::int64_t surplus = 0;
  std::int64_t moved = 0;
  std::int64_t total = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    surplus += std::int64_t{counts[bin]} - expected[bin];
    moved += std::abs(surplus);
    total += expected[bin];
  }
  return static_cast<double>(moved) <=
         8 + static_cast<double>(total) * (1e-3 + static_cast<double>(counts.size()) * 0x1p-22);
}

// Calls add_peers(row, job).
template <typename T>
void measure_histogram(Row& row, const std::vector<T>& values, const AxisFor<T>& axis, const auto& add_peers,
                       const std::string& parameters = "dtype=f32") {
  const auto expected = serial_histogram(values, axis, parameters.ends_with("last_edge_inclusive"));
  const auto counts = row.output<std::int32_t>(axis.bins);
  const HistogramJob<T> job{axis, row.input(values), counts, [&] { return nearly_same(counts.read(), expected); }};
  row.accy("histogram.histogram", parameters,
           {counts, job.values, axis.bins, static_cast<std::uint32_t>(values.size()), axis.lo, axis.width},
           [&] { return counts.read() == expected; });
  add_peers(row, job);
  row.measure();
}

inline std::string into_bins(const std::string& input, std::uint32_t bins) {
  return input + ", " + (bins < 100000 ? std::to_string(bins) : size_name(bins)) + " bins";
}

// The values lie below `hi`.
template <typename T>
void add_rows_of_type(Suite& suite, const std::string& name, const std::string& parameters, std::uint32_t hi,
                      std::uint32_t many_bins, const auto& add_peers) {
  using Real = decltype(AxisFor<T>::lo);
  for (const auto& [count, spread, bins] : {std::tuple{1u << 12, Spread::kUniform, 16u},
                                            {1u << 20, Spread::kUniform, many_bins},
                                            {1000003u, Spread::kPowerLaw, 256u},
                                            {1u << 26, Spread::kUniform, 256u}}) {
    const std::string input = size_name(count) + (spread == Spread::kUniform ? " uniform" : " power law");
    Row row(suite, "histogram " + name, into_bins(input, bins), sizeof(T) * count + 4 * bins);
    if (!row) continue;
    Random random(1);
    const AxisFor<T> axis{bins, 0, static_cast<Real>(hi) / static_cast<Real>(bins)};
    measure_histogram(row, spread_values<T>(random, count, axis, spread), axis, add_peers, parameters);
  }
}

void add_histogram_rows(Suite& suite, const auto& add_peers) {
  struct Input {
    std::uint32_t count;
    const char* name;
    Spread spread;
    std::vector<std::uint32_t> bins;
  };
  const Input inputs[] = {
      {1 << 12, "uniform", Spread::kUniform, {256}},
      {1 << 16, "uniform", Spread::kUniform, {256, 4096}},
      {1 << 20, "uniform", Spread::kUniform, {256, 4096, 50000}},
      {1000003, "power law", Spread::kPowerLaw, {100, 1000}},
      {1 << 26, "uniform", Spread::kUniform, {16, 256, 1000, 4096, 50000, 1 << 17, 1 << 20, 1 << 24}},
      {1 << 26, "power law", Spread::kPowerLaw, {256, 50000, 1 << 20}},
      {(1 << 26) + 1, "90% in one bin", Spread::kOneBin, {256, 4096, 1 << 20}},
      {1 << 26, "sorted", Spread::kSorted, {256, 50000}},
  };
  // One range for all, so that rows share their values. No bin width is a power of two, which would be easier.
  constexpr Axis kRange{1, 0, 10};
  for (const Input& input : inputs) {
    std::vector<float> values;
    for (const std::uint32_t bins : input.bins) {
      Row row(suite, "histogram", into_bins(size_name(input.count) + " " + input.name, bins),
              4ull * (input.count + bins));
      if (!row) continue;
      if (Random random(1); values.empty()) values = spread_values(random, input.count, kRange, input.spread);
      measure_histogram(row, values, {bins, kRange.lo, kRange.width / static_cast<float>(bins)}, add_peers);
    }
  }
  for (const DataFile& file : data_files("points")) {
    Row row(suite, "histogram", into_bins(file.name + " x", 256));
    if (!row) continue;
    const std::vector<float> values = read_points(file.path).x;
    measure_histogram(row, values, axis_around(values, 256), add_peers);
  }
  add_rows_of_type<float>(suite, "f32 inclusive", "dtype=f32,binning=last_edge_inclusive", 10, 4096, add_peers);
  add_rows_of_type<double>(suite, "f64 inclusive", "dtype=f64,binning=last_edge_inclusive", 10, 4096, add_peers);
  add_rows_of_type<std::int32_t>(suite, "i32", "dtype=i32", 3 * 4096, 4096, add_peers);
  add_rows_of_type<std::uint8_t>(suite, "u8", "dtype=u8", 256, 256, add_peers);
}

}  // namespace accy::bench
