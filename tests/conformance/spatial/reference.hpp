// Plain serial references for the spatial families, and inputs that several of their tests use.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "conformance.hpp"

namespace accy::conformance {

using Ints = std::vector<std::int32_t>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kLargest = std::numeric_limits<float>::max();

// Each operation is done in f64 and then rounded, which gives the f32 result and leaves a compiler nothing to fuse.
inline float difference(float a, float b) { return static_cast<float>(double{a} - b); }
inline float product(float a, float b) { return static_cast<float>(double{a} * b); }

inline bool is_near(const Points& points, std::size_t a, std::size_t b, float radius) {
  const float dx = difference(points.x[a], points.x[b]);
  const float dy = difference(points.y[a], points.y[b]);
  return static_cast<float>(double{product(dx, dx)} + product(dy, dy)) <= product(radius, radius);
}

inline Ints all_pairs(const Points& points, float radius) {
  Ints counts(points.count());
  for (std::size_t a = 0; a < counts.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (!is_near(points, a, b, radius)) continue;
      ++counts[a];
      ++counts[b];
    }
  }
  return counts;
}

// All pairs but those whose x alone is too far apart. For many finite points.
inline Ints swept_pairs(const Points& points, float radius) {
  Ints order(points.count());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return points.x[a] < points.x[b]; });
  Ints counts(points.count());
  for (std::size_t a = 0; a < order.size(); ++a) {
    for (std::size_t b = a + 1; b < order.size(); ++b) {
      const float dx = difference(points.x[order[a]], points.x[order[b]]);
      if (product(dx, dx) > product(radius, radius)) break;
      if (!is_near(points, order[a], order[b], radius)) continue;
      ++counts[order[a]];
      ++counts[order[b]];
    }
  }
  return counts;
}

inline std::int64_t saturated(double value, std::int64_t last) {
  return std::isnan(value) ? 0 : static_cast<std::int64_t>(std::clamp(value, 0.0, static_cast<double>(last)));
}

struct Geometry {
  float origin_x;
  float origin_y;
  float inv_cell_size;
  std::uint32_t dims_x;
  std::uint32_t dims_y;

  std::uint32_t cells() const { return dims_x * dims_y; }

  // The arguments of a call, with the geometry between `before` and `after`.
  std::vector<Argument> between(std::vector<Argument> before, const std::vector<Argument>& after = {}) const {
    for (const Argument& scalar : std::vector<Argument>{origin_x, origin_y, inv_cell_size, dims_x, dims_y}) {
      before.push_back(scalar);
    }
    for (const Argument& scalar : after) before.push_back(scalar);
    return before;
  }
};

inline Geometry unit_square(std::uint32_t side) { return {0, 0, static_cast<float>(side), side, side}; }

// Covers the points with at most side x side cells.
inline Geometry geometry_around(const Points& points, std::uint32_t side) {
  const auto [left, right] = std::minmax_element(points.x.begin(), points.x.end());
  const auto [bottom, top] = std::minmax_element(points.y.begin(), points.y.end());
  return {*left, *bottom, static_cast<float>(side) / std::max(*right - *left, *top - *bottom), side, side};
}

inline Ints cell_ids(const Points& points, const Geometry& grid) {
  Ints ids(points.count());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto column = saturated(product(difference(points.x[i], grid.origin_x), grid.inv_cell_size), grid.dims_x - 1);
    const auto row = saturated(product(difference(points.y[i], grid.origin_y), grid.inv_cell_size), grid.dims_y - 1);
    ids[i] = static_cast<std::int32_t>(row * grid.dims_x + column);
  }
  return ids;
}

struct BuiltGrid {
  Ints sorted_indices;
  Ints offsets;
};

inline BuiltGrid built_grid(const Points& points, const Geometry& grid) {
  const Ints ids = cell_ids(points, grid);
  BuiltGrid built{Ints(ids.size()), Ints(grid.cells() + 1)};
  std::iota(built.sorted_indices.begin(), built.sorted_indices.end(), 0);
  std::stable_sort(built.sorted_indices.begin(), built.sorted_indices.end(),
                   [&](int a, int b) { return ids[a] < ids[b]; });
  for (const std::int32_t id : ids) ++built.offsets[id + 1];
  std::partial_sum(built.offsets.begin(), built.offsets.end(), built.offsets.begin());
  return built;
}

// Mostly in and around the unit square, some on the edges of cells, and some as odd as floats get.
inline Points rough_points(std::uint32_t count, Random& random) {
  const std::vector<float> odd = {kNan, kInfinity, -kInfinity, kLargest, -kLargest, -0.0f, 1e-42f, 3e9f, -3e9f, 1};
  const auto coordinate = [&] {
    if (random.chance(0.05)) return odd[random.bits() % odd.size()];
    return static_cast<float>(random.chance(0.1) ? random.integer(0, 40) / 40.0 : random.real(-0.1, 1.1));
  };
  Points points;
  for (std::uint32_t i = 0; i < count; ++i) {
    points.x.push_back(coordinate());
    points.y.push_back(coordinate());
  }
  return points;
}

}  // namespace accy::conformance
