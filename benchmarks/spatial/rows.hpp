// The spatial rows, which are the same on the CPU and the GPU but for their sizes and peers.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "benchmark.hpp"
#include "plain.hpp"

namespace accy::bench {

using Ints = std::vector<int>;

// Points and a radius, with the right answers, made when a row first asks for them.
class Workload {
 public:
  Workload(std::string name, std::uint32_t count, double neighbors, std::function<Points()> make)
      : name_(std::move(name)), count_(count), neighbors_(neighbors), make_(std::move(make)) {}

  const std::string& name() const { return name_; }
  std::uint64_t count() const { return count_; }

  // On the host. The radius would give evenly spread points the wanted number of neighbours.
  const Job& job() {
    if (job_) return *job_;
    points_ = make_();
    const auto [left, right] = std::minmax_element(points_.x.begin(), points_.x.end());
    const auto [bottom, top] = std::minmax_element(points_.y.begin(), points_.y.end());
    const float width = *right - *left;
    const float height = *top - *bottom;
    const auto radius = static_cast<float>(std::sqrt(neighbors_ * width * height / (std::numbers::pi * count_)));
    const float scale = 0.99f / radius;
    return job_.emplace(Job{points_.x.data(), points_.y.data(), count_, radius, *left, *bottom, scale,
                            static_cast<std::uint32_t>(width * scale) + 1,
                            static_cast<std::uint32_t>(height * scale) + 1, false, nullptr, 0});
  }

  const Points& points() {
    job();
    return points_;
  }

  struct Answers {
    Ints ids;
    Ints sorted_indices;
    Ints offsets;
  };

  const Answers& answers() {
    if (answers_) return *answers_;
    const Job& host = job();
    Answers made{Ints(count_), Ints(count_), Ints(host.cells() + 1)};
    for (std::uint32_t point = 0; point < count_; ++point) ++made.offsets[made.ids[point] = cell_of(host, point)];
    std::partial_sum(made.offsets.begin(), made.offsets.end(), made.offsets.begin());
    for (std::uint32_t point = count_; point-- > 0;) made.sorted_indices[--made.offsets[made.ids[point]]] = point;
    return answers_.emplace(std::move(made));
  }

  // Every count must be written, and a sample of them right, but for the pairs that fused arithmetic can tip.
  bool admits(const Ints& neighbors) {
    const Answers& grid = answers();
    std::int64_t pairs = 0;
    std::int64_t wrong = 0;
    for (std::uint32_t point = 0; point < count_; point += count_ / 16384 + 1) {
      const int expected = count_through_indices(job(), point, grid.sorted_indices.data(), grid.offsets.data());
      pairs += expected;
      wrong += std::abs(neighbors[point] - expected);
    }
    return wrong <= 2 + pairs / 100000 && std::ranges::min(neighbors) >= 0;
  }

 private:
  std::string name_;
  std::uint32_t count_;
  double neighbors_;
  std::function<Points()> make_;
  Points points_;
  std::optional<Job> job_;
  std::optional<Answers> answers_;
};

inline Workload uniform(std::uint32_t count, int neighbors) {
  return {size_name(count) + ", " + std::to_string(neighbors) + " near", count, static_cast<double>(neighbors),
          [count] { return uniform_points(count, 1); }};
}

// A workload's points on the row's device.
struct Placed {
  Placed(Suite& suite, Row& row, Workload& workload)
      : x(row.input(workload.points().x)), y(row.input(workload.points().y)), host(workload.job()) {
    const Ints& starts = workload.answers().offsets;
    host.is_even =
        std::ranges::equal(starts.begin(), starts.end() - 64, starts.begin() + 64, starts.end(), std::less{});
    host.stream = stream(suite);
    host.threads = static_cast<int>(device(suite).cpu_threads);
  }

  // With the copies whose turn it is.
  Job job() const {
    Job current = host;
    current.x = x.get();
    current.y = y.get();
    return current;
  }

  std::vector<Argument> with_geometry(std::vector<Argument> arguments, const std::vector<Argument>& after = {}) const {
    const std::vector<Argument> scalars = {host.count,         host.origin_x, host.origin_y,
                                           host.inv_cell_size, host.dims_x,   host.dims_y};
    for (const Argument& scalar : scalars) arguments.push_back(scalar);
    for (const Argument& scalar : after) arguments.push_back(scalar);
    return arguments;
  }

  Buffer<float> x;
  Buffer<float> y;
  Job host;
};

inline BuildScratch build_scratch(Row& row, const Job& job) {
  const std::size_t bytes = peer_build_bytes(job);
  return {row.scratch(bytes), bytes};
}

struct Rivals {
  std::string plain;  // the peer of the three stages
  std::string build;
  double build_goal;
  // Adds the whole job's peers to a row.
  std::function<void(Row&, const Placed&, const Buffer<int>& neighbors, const Check&)> neighbor_count;
};

inline void add_neighbor_count(Suite& suite, Workload& workload, const Rivals& rivals) {
  Row row(suite, "neighbor_count", workload.name());
  if (!row) return;
  const Placed points(suite, row, workload);
  const auto neighbors = row.output<int>(workload.count());
  const Check right = [&] { return workload.admits(neighbors.read()); };
  row.accy("spatial.neighbor_count", "", {neighbors, points.x, points.y, points.host.count, points.host.radius}, right);
  rivals.neighbor_count(row, points, neighbors, right);
  row.measure();
}

inline void add_grid_build(Suite& suite, Workload& workload, const Rivals& rivals) {
  Row row(suite, "grid_build", workload.name());
  if (!row) return;
  const Placed points(suite, row, workload);
  const auto indices = row.output<int>(workload.count());
  const auto offsets = row.output<int>(points.host.cells() + 1);
  const BuildScratch scratch = build_scratch(row, points.host);
  const Check right = [&] {
    return indices.read() == workload.answers().sorted_indices && offsets.read() == workload.answers().offsets;
  };
  row.accy("spatial.grid_build", "", points.with_geometry({indices, offsets, points.x, points.y}), right);
  row.peer({.name = rivals.build, .goal = rivals.build_goal, .check = right, .run = [&] {
              peer_build(points.job(), indices.get(), offsets.get(), scratch);
            }});
  row.measure();
}

inline void add_grid_cells(Suite& suite, Workload& workload, const Rivals& rivals) {
  Row row(suite, "grid_cells", size_name(workload.count()), 12 * workload.count());
  if (!row) return;
  const Placed points(suite, row, workload);
  const auto ids = row.output<int>(workload.count());
  const Check right = [&] { return ids.read() == workload.answers().ids; };
  row.accy("spatial.grid_cells", "", points.with_geometry({ids, points.x, points.y}), right);
  row.peer({.name = rivals.plain, .check = right, .run = [&] { peer_cells(points.job(), ids.get()); }});
  row.roof(Roof::kCopy);
  row.measure();
}

inline void add_grid_neighbor_count(Suite& suite, Workload& workload, const Rivals& rivals) {
  Row row(suite, "grid_neighbor_count", workload.name());
  if (!row) return;
  const Placed points(suite, row, workload);
  const auto indices = row.input(workload.answers().sorted_indices);
  const auto offsets = row.input(workload.answers().offsets);
  const auto neighbors = row.output<int>(workload.count());
  const Check right = [&] { return workload.admits(neighbors.read()); };
  row.accy("spatial.grid_neighbor_count", "offsets_dtype=i32",
           points.with_geometry({neighbors, points.x, points.y, indices, offsets}, {1u, points.host.radius}), right);
  row.peer({.name = rivals.plain, .check = right, .run = [&] {
              peer_query(points.job(), neighbors.get(), indices.get(), offsets.get());
            }});
  row.measure();
}

inline void add_grid_count(Suite& suite, std::uint32_t count, std::uint32_t cells, const Rivals& rivals) {
  Job job{};
  job.count = count;
  job.dims_x = cells;
  job.dims_y = 1;
  job.stream = stream(suite);
  job.threads = static_cast<int>(device(suite).cpu_threads);
  const std::size_t size = std::size_t{cells} * job.blocks();
  Row row(suite, "grid_count", size_name(count) + ", " + std::to_string(cells) + " cells", 4 * (count + size));
  if (!row) return;
  const Ints values = Random(1).values<int>(count, 0, cells - 1);
  std::vector<float> expected(size);
  for (std::size_t i = 0; i < count; ++i) ++expected[values[i] * job.blocks() + i / kBlock];
  const auto ids = row.input(values);
  const auto counts = row.output<float>(size);
  const Check right = [&] { return counts.read() == expected; };
  row.accy("spatial.grid_count", "", {counts, ids, count, cells}, right);
  row.peer({.name = rivals.plain, .check = right, .run = [&] { peer_block_counts(job, counts.get(), ids.get()); }});
  row.measure();
}

inline void add_spatial_rows(Suite& suite, std::uint32_t large, const Rivals& rivals) {
  const auto add_jobs = [&](Workload workload, bool with_stages) {
    add_neighbor_count(suite, workload, rivals);
    add_grid_build(suite, workload, rivals);
    if (!with_stages) return;
    add_grid_cells(suite, workload, rivals);
    add_grid_neighbor_count(suite, workload, rivals);
  };
  add_jobs(uniform(1 << 12, 30), true);
  add_jobs(uniform(1 << 16, 30), false);
  add_jobs(uniform(1 << 20, 30), true);
  add_jobs(uniform(300007, 1), false);
  add_jobs({"2^18, clustered", 1 << 18, 1, [] { return clustered_points(1 << 18, 64, 1); }}, false);
  for (const DataFile& file : data_files("points")) {
    Points points = read_points(file.path);
    add_jobs({file.name, points.count(), 5, [&] { return std::move(points); }}, false);
  }
  add_grid_count(suite, 1 << 16, 4096, rivals);
  add_grid_count(suite, 1 << 20, 256, rivals);
  add_jobs(uniform(large, 30), false);
}

}  // namespace accy::bench
