// Points in the plane, read from text or generated.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace accy::data {

struct Points {
  std::vector<float> x;
  std::vector<float> y;

  std::uint32_t count() const { return static_cast<std::uint32_t>(x.size()); }
};

// Reads one "x y" or "x,y" per line. Throws std::runtime_error with the name, the line and the cause.
Points read_points(std::istream& text, const std::string& name);
Points read_points(const std::string& path);

// In the unit square. A radius of sqrt(k / (pi * count)) gives each about k neighbours.
Points uniform_points(std::uint32_t count, std::uint64_t seed);

// Gaussian clusters of widely different spreads, centred in the unit square, in shuffled order.
Points clustered_points(std::uint32_t count, std::uint32_t clusters, std::uint64_t seed);

}  // namespace accy::data
