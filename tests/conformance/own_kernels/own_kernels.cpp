#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance.hpp"
#include "particles/world.h"
#include "run.hpp"

namespace accy::conformance {
namespace {

// Small whole numbers, so that sums and products are exact in any order.
std::vector<float> whole_floats(Random& random, size_t count) {
  const std::vector<int> values = random.values<int>(count, -9, 9);
  return {values.begin(), values.end()};
}

TEST_CASE("a whole CUDA program serves as a source") {
  Random random = seeded();
  for (const Kernel& reduce : Kernel::every("own.reduction")) {
    for (const uint32_t n : boundary_sizes({64, 256}, 1000)) {
      const std::vector<int> values = random.values<int>(n, -1000, 1000);
      std::vector<int> total(1);
      reduce(out(total), in(values), n);
      CHECK(total[0] == std::accumulate(values.begin(), values.end(), 0));
    }
  }
}

TEST_CASE("macros, include folders, options and constant memory reach a kernel") {
  Random random = seeded();
  const int width = 37, height = 19;
  for (const Kernel& convolve : Kernel::every("own.convolution")) {
    const int radius = std::stoi(convolve.parameter("radius"));
    for (const float bias : {0.5f, -3.f}) {
      const std::vector<float> image = whole_floats(random, width * height),
                               taps = whole_floats(random, 2 * radius + 1);
      std::vector<float> result(image.size()), expected(image.size(), bias);
      for (int i = 0; i < width * height; ++i) {
        for (int k = -radius; k <= radius; ++k)
          expected[i] += taps[k + radius] * image[i - i % width + std::clamp(i % width + k, 0, width - 1)];
      }
      convolve(out(result), in(image), in(taps), width, height, bias);
      CHECK(result == expected);
    }
  }
}

TEST_CASE("vectors and a struct keep their layout") {
  using Float4 = Vector<float, 4>;
  const Kernel advance = Kernel::family("own.particles");
  std::vector<Float4> positions{{1, 2, 3, 4}, {0, 0, 0, 7}};
  const std::vector<Float4> velocities{{2, 2, 2, 9}, {4, -8, 6, 9}};
  const sim::World world{1, 0.5, -1};
  advance(inout(positions), in(velocities), Argument(Argument::Role::kScalar, to_arg(world)), 2u);
  CHECK(std::ranges::equal(positions[0].lanes, std::vector{2.f, 3.f, 4.f, 4.f}));
  CHECK(std::ranges::equal(positions[1].lanes, std::vector{2.f, -1.f, 3.f, 7.f}));

  const struct { double time_step; } smaller{0.5};
  advance.check_refuses(ACCY_ERROR_ARGUMENT_TYPE,
                        {inout(positions), in(velocities), {Argument::Role::kScalar, to_arg(smaller)}, 2u});
}

TEST_CASE("an optional buffer may be null, and stricter alignment is checked") {
  const Kernel normalize = Kernel::family("own.layer_norm");
  const std::vector<float> x{1, 1, 3, 3, -4, 4, -4, 4}, expected{-1, -1, 1, 1, -1, 1, -1, 1};
  for (const size_t kept : {0, 2}) {
    std::vector<float> y(8), means(kept);
    normalize(out(y), out(means), in(x), 2u, 4u);
    for (size_t i = 0; i < y.size(); ++i) CHECK(y[i] == doctest::Approx(expected[i]).epsilon(1e-4));
    if (kept != 0) CHECK(means == std::vector{2.f, 0.f});
  }
  std::vector<float> y(8), none;
  normalize.check_refuses(ACCY_ERROR_MISALIGNED, {out(y), out(none), in(x).shifted(1), 2u, 4u});
  CHECK(normalize.check_refuses(ACCY_ERROR_REQUIREMENT, {out(y), out(none), in(x), 1u, 6u}).find("four values") !=
        std::string::npos);
}

TEST_CASE("a cooperative grid meets") {
  Random random = seeded();
  const std::vector<float> x = random.values<float>(700, -2, 2);
  double total = 0;
  for (const float value : x) total += std::exp(static_cast<double>(value));
  std::vector<float> y(x.size());
  Kernel::family("own.softmax")(out(y), in(x), 700u);
  for (size_t i = 0; i < x.size(); ++i) CHECK(y[i] * total / std::exp(x[i]) == doctest::Approx(1).epsilon(1e-4));
}

TEST_CASE("fills and copies carry values of any width") {
  using Plane = Vector<double, 2>;
  const Kernel draw = Kernel::family("own.frame");
  const uint32_t pixels = 1000, drawn = 70;
  // The second call must not see the first one's plane.
  for (const Plane plane : {Plane{0.1, 0.5}, Plane{-3.3, 2}}) {
    std::vector<double> depths(pixels);
    std::vector<uint16_t> labels(pixels);
    std::vector<float> weights(pixels);
    draw(out(depths), out(labels), out(weights), pixels, drawn, Argument(Argument::Role::kScalar, to_arg(plane)));
    for (uint32_t i = 0; i < pixels; ++i) {
      REQUIRE(depths[i] == (i < drawn ? plane.lanes[0] + plane.lanes[1] * i : 1000.1));
      REQUIRE(labels[i] == (i < drawn ? i : 999));
      REQUIRE(weights[i] == (i < drawn ? 1 : 0.25));
    }
  }
}

TEST_CASE("a cluster's blocks read each other's shared memory" * doctest::test_suite("sm_90")) {
  const uint32_t groups = 3, tile = 32, group = 4 * tile;
  const std::vector<int> values = seeded().values<int>(groups * group, -1000, 1000);
  std::vector<int> rotated(values.size()), expected = values;
  for (auto first = expected.begin(); first != expected.end(); first += group) {
    std::rotate(first, first + tile, first + group);
  }
  Kernel::family("own.rotation")(out(rotated), in(values), groups);
  check_same(rotated, expected);
}

TEST_CASE("timed work runs, and has a duration") {
  const Run& run = current_run();
  accy::Kernel reduce(run.bundle, run.device, "own.reduction");
  const Array values(run.device, std::vector(1000, 3));
  Array<int> total(run.device, 1);
  const double nanoseconds = run.device.time([&] { reduce(total, values, 1000u); });
  CHECK(total.to_host() == std::vector{3000});
  CHECK((std::isfinite(nanoseconds) && nanoseconds > 0));
}

}  // namespace
}  // namespace accy::conformance
