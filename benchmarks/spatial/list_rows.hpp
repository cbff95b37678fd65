// The rows of neighbor_list, which are the same on the CPU and the GPU but for their sizes and peers.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "benchmark.hpp"
#include "plain_list.hpp"

namespace accy::bench {

struct ListEntry {
  std::size_t point;
  std::size_t neighbor;
  const int* shift;  // null in open space
};

// Points in the unit cube, and what their lists must hold.
template <typename T>
class ListWorkload {
 public:
  // The radius would give evenly spread points the wanted number of neighbours.
  ListWorkload(std::vector<T> coordinates, int dims, double neighbors, bool periodic, bool half)
      : positions(std::move(coordinates)) {
    const auto count = static_cast<std::uint32_t>(positions.size() / dims);
    const double radius = std::pow(neighbors / (dims == 3 ? 4.0 / 3 : 1) / std::numbers::pi / count, 1.0 / dims);
    job = {positions.data(), count, static_cast<T>(radius), dims, static_cast<int>(0.999 / radius), periodic, half,
           nullptr};

    std::vector<int> starts(job.cells() + 1);
    std::vector<Particle<T>> sorted(count);
    for (std::uint32_t point = 0; point < count; ++point) ++starts[cell_of(job, particle_of(job, point))];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::uint32_t point = 0; point < count; ++point) {
      sorted[--starts[cell_of(job, particle_of(job, point))]] = particle_of(job, point);
    }
    for (std::uint32_t slot = 0; slot < count; ++slot) {
      for_each_neighbor(job, sorted.data(), starts.data(), slot, [&](int, int, int, int) { ++total_; });
    }
  }

  std::uint64_t capacity() const { return total_ + slack(); }

  // The total must be right, but for the pairs that rounding can tip, and a sample of the entries near.
  bool admits(std::int64_t total, const std::function<ListEntry(std::int64_t)>& entry_at) const {
    if (std::abs(total - total_) > slack()) return false;
    for (std::int64_t at = 0; at < total; at += total / 100000 + 1) {
      const ListEntry entry = entry_at(at);
      if (entry.point >= job.count || entry.neighbor >= job.count || entry.point == entry.neighbor) return false;
      double sum = 0;
      for (int k = 0; k < job.dims; ++k) {
        const double shift = entry.shift != nullptr ? entry.shift[k] : 0;
        sum += std::pow(shift + positions[entry.neighbor * job.dims + k] - positions[entry.point * job.dims + k], 2);
      }
      if (std::sqrt(sum) > 1.0001 * job.radius) return false;
    }
    return true;
  }

  std::vector<T> positions;
  ListJob<T> job;

 private:
  std::int64_t slack() const { return 4 + total_ / 100000; }

  std::int64_t total_ = 0;
};

// A workload on a row's device.
template <typename T>
struct PlacedList {
  PlacedList(Row& row, const ListWorkload<T>& host)
      : workload(host),
        positions(row.input(host.positions)),
        offsets(row.output<std::int64_t>(host.job.count + 1)),
        neighbors(row.output<int>(host.capacity())),
        shifts(row.output<int>(host.job.periodic ? 3 * host.capacity() : 1)) {}

  bool is_right() const {
    const std::vector<std::int64_t> starts = offsets.read();
    const std::vector<int> listed = neighbors.read(), images = shifts.read();
    return workload.admits(starts.back(), [&](std::int64_t at) {
      const std::size_t point = std::ranges::upper_bound(starts, at) - starts.begin() - 1;
      return ListEntry{point, static_cast<std::size_t>(listed[at]), workload.job.periodic ? &images[3 * at] : nullptr};
    });
  }

  const ListWorkload<T>& workload;
  Buffer<T> positions;
  Buffer<std::int64_t> offsets;
  Buffer<int> neighbors;
  Buffer<int> shifts;
};

struct ListShape {
  int dims;
  double neighbors;
  bool periodic;
  bool half;
};

// `add_peers(row, placed)` takes either type.
template <typename T, typename AddPeers>
void add_neighbor_list(Suite& suite, const std::string& input, ListShape shape, AddPeers add_peers,
                       const std::function<std::vector<T>()>& make) {
  const std::string dtype = sizeof(T) == 4 ? "f32" : "f64", pairs = shape.half ? "half" : "full";
  Row row(suite, "neighbor_list " + std::string(shape.periodic ? "periodic " : "open ") + pairs + " " + dtype, input);
  if (!row) return;
  const ListWorkload<T> workload(make(), shape.dims, shape.neighbors, shape.periodic, shape.half);
  const PlacedList<T> list(row, workload);
  const auto box = row.input(std::vector<T>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  const std::uint32_t count = workload.job.count;
  const std::string parameters = "dims=" + std::to_string(shape.dims) + ",dtype=" + dtype + ",pairs=" + pairs;
  const Check right = [&] { return list.is_right(); };
  if (shape.periodic) {
    row.accy("spatial.neighbor_list", parameters + ",periodic=true",
             {list.offsets, list.neighbors, list.shifts, list.positions, box, count, workload.capacity(),
              workload.job.radius, 7u},
             right);
  } else {
    row.accy("spatial.neighbor_list", parameters + ",periodic=false",
             {list.offsets, list.neighbors, list.positions, count, workload.capacity(), workload.job.radius}, right);
  }
  add_peers(row, list);
  row.measure();
}

// A cubic lattice in its natural order, with each point moved by up to half the spacing.
inline std::vector<double> shaken_lattice(int side) {
  Random random(1);
  std::vector<double> positions;
  for (int i = 0; i < side * side * side; ++i) {
    for (const int site : {i % side, i / side % side, i / side / side})
      positions.push_back((site + random.real()) / side);
  }
  return positions;
}

inline std::vector<double> scaled_into_unit_square(const Points& points) {
  const auto [left, right] = std::ranges::minmax(points.x);
  const auto [bottom, top] = std::ranges::minmax(points.y);
  const double extent = std::max(double{right} - left, double{top} - bottom);
  std::vector<double> positions;
  for (std::uint32_t i = 0; i < points.count(); ++i) {
    positions.insert(positions.end(), {(double{points.x[i]} - left) / extent, (double{points.y[i]} - bottom) / extent});
  }
  return positions;
}

// 54 neighbours are those of a Lennard-Jones liquid.
template <typename AddPeers>
void add_list_rows(Suite& suite, std::uint32_t large, AddPeers add_peers) {
  const auto add_uniform = [&]<typename T>(T, std::uint32_t count, int neighbors, bool periodic, bool half) {
    add_neighbor_list<T>(suite, size_name(count) + ", " + std::to_string(neighbors) + " near",
                         {3, static_cast<double>(neighbors), periodic, half}, add_peers,
                         [&] { return Random(1).values<T>(3 * std::size_t{count}, 0, 1); });
  };
  for (const std::uint32_t count : {1u << 12, 1u << 15, large}) {
    add_uniform(double{}, count, 54, true, false);
    add_uniform(float{}, count, 54, false, false);
  }
  add_uniform(double{}, 1 << 15, 54, true, true);
  add_uniform(double{}, 100003, 5, true, false);
  add_uniform(double{}, 1 << 13, 300, true, true);
  add_neighbor_list<double>(suite, "2^15, lattice", {3, 54, true, false}, add_peers, [] { return shaken_lattice(32); });
  for (const DataFile& file : data_files("points")) {
    add_neighbor_list<double>(suite, file.name, {2, 1, false, false}, add_peers,
                              [&] { return scaled_into_unit_square(read_points(file.path)); });
  }
}

}  // namespace accy::bench
