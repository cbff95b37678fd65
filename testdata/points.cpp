#include "points.hpp"

#include <cmath>
#include <numbers>

#include "line_reader.hpp"
#include "random.hpp"

namespace accy::data {

Points read_points(std::istream& text, const std::string& name) {
  LineReader reader(text, name);
  Points points;
  while (reader.next_data_line('#')) {
    points.x.push_back(static_cast<float>(reader.real("a number for x")));
    points.y.push_back(static_cast<float>(reader.real("a number for y")));
    reader.end_line();
  }
  return points;
}

Points read_points(const std::string& path) {
  std::ifstream file = open_text(path);
  return read_points(file, path);
}

Points uniform_points(std::uint32_t count, std::uint64_t seed) {
  Random random(seed);
  return {random.values<float>(count, 0, 1), random.values<float>(count, 0, 1)};
}

Points clustered_points(std::uint32_t count, std::uint32_t clusters, std::uint64_t seed) {
  Random random(seed);
  const Points centres = uniform_points(clusters, random.bits());
  std::vector<double> spreads(clusters);
  for (double& spread : spreads) spread = std::exp2(random.real(-5, -1)) / std::sqrt(clusters);

  Points points;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::size_t cluster = random.bits() % clusters;
    const double distance = spreads[cluster] * std::sqrt(-2 * std::log(1 - random.real()));
    const double angle = random.real(0, 2 * std::numbers::pi);
    points.x.push_back(static_cast<float>(centres.x[cluster] + distance * std::cos(angle)));
    points.y.push_back(static_cast<float>(centres.y[cluster] + distance * std::sin(angle)));
  }
  return points;
}

}  // namespace accy::data
