// The rows that the CPU and the GPU share.
#pragma once

#include <algorithm>

#include "benchmark.hpp"

namespace accy::bench {

inline constexpr std::uint64_t kLargeInput = 1 << 26;
inline constexpr std::uint32_t kSegment = 256;

// Out is float for values and std::int64_t for indices. Filter has no use for `selected`.
template <typename Out>
struct CompactionJob {
  Buffer<Out> dst;
  Buffer<std::uint64_t> selected;
  Buffer<float> data;
  float threshold;
  Check right;
};

// In [0, 100), so that a threshold of 100 - p keeps p percent.
inline std::vector<float> percentiles(std::size_t count) { return Random(1).values<float>(count, 0, 100); }

template <typename Out, typename AddPeers>
void add_select_row(Suite& suite, const std::string& input, std::uint64_t bytes, float threshold,
                    const std::function<std::vector<float>()>& make_values, AddPeers add_peers) {
  constexpr bool kIndices = std::is_integral_v<Out>;
  Row row(suite, kIndices ? "select f32, indices" : "select f32", input, bytes);
  if (!row) return;
  const std::vector<float> values = make_values();
  std::vector<Out> expected;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] > threshold) expected.push_back(kIndices ? static_cast<Out>(i) : static_cast<Out>(values[i]));
  }
  const auto dst = row.output<Out>(values.size());
  const auto selected = row.output<std::uint64_t>(1);
  const CompactionJob<Out> job{dst, selected, row.input(values), threshold, [&] {
                                 return selected.read()[0] == expected.size() && dst.read(expected.size()) == expected;
                               }};
  row.accy("compaction.select", std::string("predicate=greater,output=") + (kIndices ? "indices" : "values"),
           {dst, selected, job.data, std::uint64_t{values.size()}, threshold}, job.right);
  add_peers(row, job);
  row.measure();
}

template <typename AddPeers>
void add_select_rows(Suite& suite, AddPeers add_peers) {
  const auto add = [&]<typename Out>(Out, std::uint64_t count, std::uint32_t percent) {
    add_select_row<Out>(
        suite, size_name(count) + ", " + std::to_string(percent) + "% kept",
        count * sizeof(float) + count * percent / 100 * sizeof(Out), 100.0f - percent,
        [=] { return percentiles(count); }, add_peers);
  };
  for (const std::uint64_t count : {1 << 12, 1 << 16, 1 << 20, 1 << 26}) add(float{}, count, 50);
  add(float{}, 1000003, 99);
  add(float{}, (1 << 26) + 1, 1);
  for (const std::uint64_t count : {1 << 16, 1 << 26}) add(std::int64_t{}, count, 50);
  for (const DataFile& file : data_files("matrices")) {
    if (file.name != "bayer10") continue;
    add_select_row<float>(
        suite, "positive entries of " + file.name, 0, 0,
        [&] {
          const Matrix matrix = read_matrix_market(file.path);
          return std::vector<float>(matrix.values.begin(), matrix.values.end());
        },
        add_peers);
  }
}

// A mask over f64 values. Its bytes are 0 or 1.
struct MaskJob {
  Buffer<double> dst;
  Buffer<std::uint64_t> selected;
  Buffer<double> data;
  Buffer<std::uint8_t> mask;
  Check right;
};

inline void add_mask_rows(Suite& suite, const std::function<void(Row&, const MaskJob&)>& add_peers) {
  for (const std::uint64_t count : {1 << 12, 1 << 20, 1 << 26}) {
    Row row(suite, "select f64, mask", size_name(count) + ", 50% kept", count * 13);
    if (!row) continue;
    const auto values = Random(1).values<double>(count, 0, 1);
    const auto flags = Random(2).values<std::uint8_t>(count, 0, 1);
    std::vector<double> expected;
    for (std::size_t i = 0; i < count; ++i) {
      if (flags[i] != 0) expected.push_back(values[i]);
    }
    const auto dst = row.output<double>(count);
    const auto selected = row.output<std::uint64_t>(1);
    const MaskJob job{dst, selected, row.input(values), row.input(flags),
                      [&] { return selected.read()[0] == expected.size() && dst.read(expected.size()) == expected; }};
    row.accy("compaction.select", "predicate=mask,output=values,dtype=f64",
             {dst, selected, job.data, Buffer<bool>(job.mask.storage(), count), count}, job.right);
    add_peers(row, job);
    row.measure();
  }
}

inline void add_filter_rows(Suite& suite, const std::function<void(Row&, const CompactionJob<float>&)>& add_peers) {
  constexpr float kThreshold = 50;
  for (const std::uint32_t count : {1 << 14, 1 << 20, 1 << 26}) {
    Row row(suite, "filter f32", size_name(count) + ", 50% kept", std::uint64_t{count} * 6);
    if (!row) continue;
    const std::vector<float> values = percentiles(count);
    std::vector<float> expected(count + count / kSegment, -1);
    const auto dst = row.inout(expected);
    for (std::uint32_t begin = 0; begin < count; begin += kSegment) {
      const float* first = &values[begin];
      const float* end =
          std::copy_if(first, first + kSegment, &expected[begin], [](float v) { return v > kThreshold; });
      expected[count + begin / kSegment] = static_cast<float>(end - &expected[begin]);
    }
    const CompactionJob<float> job{dst, row.output<std::uint64_t>(1), row.input(values), kThreshold,
                                   [&] { return dst.read() == expected; }};
    row.accy("compaction.filter", "predicate=greater", {dst, job.data, count, kThreshold}, job.right);
    add_peers(row, job);
    row.measure();
  }
}

}  // namespace accy::bench
