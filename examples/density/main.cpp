// Counts each point's neighbours, and draws the counts: in the terminal, and with --picture as a PGM file.
#include <accy/accy.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "command_line.hpp"
#include "testdata/points.hpp"

namespace {

using namespace accy::data;

struct Range {
  double low = 0;
  double length = 1;
};

// Holds all but the outermost hundredths, so that a few outliers do not shrink the picture.
Range central_range(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (values.empty()) return {};
  std::sort(values.begin(), values.end());
  const double low = values[values.size() / 100], high = values[values.size() - 1 - values.size() / 100];
  const double margin = high > low ? 0.05 * (high - low) : 0.5;
  return {low - margin, high - low + 2 * margin};
}

struct Scene {
  Points points;
  Range x = central_range(points.x);
  Range y = central_range(points.y);
  std::vector<int> neighbors;

  // Rows from the top. Each cell holds the shade of its most crowded point, from 1 to `darkest`, or 0 for no point.
  std::vector<std::string> shades(int width, int height, int darkest) const {
    const int most = *std::max_element(neighbors.begin(), neighbors.end());
    std::vector<std::string> rows(height, std::string(width, 0));
    for (std::uint32_t i = 0; i < points.count(); ++i) {
      const double column = (points.x[i] - x.low) / x.length * width;
      const double row = (1 - (points.y[i] - y.low) / y.length) * height;
      if (!(column >= 0 && column < width && row >= 0 && row < height)) continue;
      const double level = std::log1p(neighbors[i]) / std::log1p(std::max(most, 1));
      char& cell = rows[static_cast<int>(row)][static_cast<int>(column)];
      cell = std::max(cell, static_cast<char>(1 + level * level * (darkest - 1)));
    }
    return rows;
  }

  int height_for(int width) const {
    return static_cast<int>(std::clamp(width * y.length / x.length, 2.0, 1.0 * width));
  }
};

void print(const Scene& scene) {
  constexpr std::string_view kRamp = " .:-=+*#%@";
  constexpr int kWidth = 78;
  for (std::string& row : scene.shades(kWidth, scene.height_for(kWidth) / 2, kRamp.size() - 1)) {
    for (char& cell : row) cell = kRamp[cell];
    std::puts(row.c_str());
  }
}

void write_picture(const Scene& scene, const std::string& path) {
  constexpr int kWidth = 640, kDarkest = 80, kWhite = 100;
  const int height = scene.height_for(kWidth);
  std::ofstream file(path, std::ios::binary);
  file << "P5\n" << kWidth << ' ' << height << '\n' << kWhite << '\n';
  for (const std::string& row : scene.shades(kWidth, height, kDarkest)) {
    for (const char cell : row) file.put(static_cast<char>(cell == 0 ? kWhite : kDarkest - cell));
  }
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path);
}

std::vector<int> all_pairs(const Points& points, float radius) {
  std::vector<int> neighbors(points.count());
  for (std::uint32_t i = 0; i < points.count(); ++i) {
    for (std::uint32_t j = 0; j < i; ++j) {
      const float dx = points.x[i] - points.x[j], dy = points.y[i] - points.y[j];
      if (dx * dx + dy * dy <= radius * radius) ++neighbors[i], ++neighbors[j];
    }
  }
  return neighbors;
}

void run(const CommandLine& line) {
  Scene scene{line.file.empty() ? clustered_points(3000, 12, 3) : read_points(line.file)};
  const Points& points = scene.points;
  if (points.count() == 0) throw std::runtime_error(line.file + " holds no point");
  const auto radius =
      static_cast<float>(line.options.at("--radius").empty() ? scene.x.length / 100 : line.number("--radius"));

  const accy::Bundle bundle(BUNDLE_PATH);
  const accy::Device device(line.device(), bundle);
  accy::Kernel count_neighbors(bundle, device, "spatial.neighbor_count");
  accy::Array<int> neighbors(device, points.count());
  const accy::Array x(device, points.x), y(device, points.y);
  count_neighbors(neighbors, x, y, points.count(), radius);
  scene.neighbors = neighbors.to_host();

  print(scene);
  std::printf("%u points, with up to %d neighbours within %g, on %s\n", points.count(),
              *std::max_element(scene.neighbors.begin(), scene.neighbors.end()), radius, device.info().name);
  if (!line.options.at("--picture").empty()) write_picture(scene, line.options.at("--picture"));

  if (!line.check) return;
  if (scene.neighbors != all_pairs(points, radius))
    throw std::runtime_error("the counts differ from testing all pairs");
  std::printf("testing all pairs gives the same counts\n");
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, "POINTS.txt", {{"--radius", ""}, {"--picture", ""}}, run);
}
