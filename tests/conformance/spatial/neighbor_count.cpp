#include <bit>

#include "reference.hpp"

namespace accy::conformance {
namespace {

// One entry uses its grid at every size, and the other tests all pairs of a small job.
void check_counts(const Points& points, float radius, const Ints& expected) {
  CAPTURE(radius);
  for (const Kernel& kernel : Kernel::every("spatial.neighbor_count")) {
    Ints neighbors(points.count());
    kernel.shifted(points.count() % 4)(out(neighbors), in(points.x), in(points.y), points.count(), radius);
    check_same(neighbors, expected);
  }
}

void check_all_pairs(const Points& points, float radius) { check_counts(points, radius, all_pairs(points, radius)); }

void add(Points& points, float x, float y) {
  points.x.push_back(x);
  points.y.push_back(y);
}

// The float `steps` places further from zero.
float stepped(float value, std::int64_t steps) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(std::bit_cast<std::uint32_t>(value) + steps));
}

// From 0 to the largest whose square is finite, through those whose squares underflow.
const float kRadii[] = {0, -0.0f, 1e-45f, 1e-30f, 2e-23f, 3e-23f, 7e-23f, 1e-20f, 1e-7f, 0.3f, 1, 1000, 0x1.fffffep63f};

TEST_CASE("neighbor_count gives the known answers") {
  check_counts({{0, 3}, {0, 4}}, 5, {1, 1});
  check_counts({{-0.3f, 0.2f}, {0, 0}}, 0.6f, {1, 1});
  check_counts({{0, 0.5f, 1e30f, kNan}, {0, 0, 0, 0}}, 1, {1, 1, 0, 0});
  check_counts({{0, 2e-23f, 1e30f, 1e30f, kInfinity, kInfinity}, {0, 0, 0, 0, 0, 0}}, 0, {1, 1, 1, 1, 0, 0});
  check_counts({{0, -0.0f}, {-0.0f, 0}}, 0, {1, 1});
  check_counts({{kLargest, -kLargest, kLargest}, {-kLargest, kLargest, -kLargest}}, 1e19f, {1, 0, 1});
}

TEST_CASE("neighbor_count matches all pairs at sizes around its boundaries") {
  Random random = seeded();
  for (const std::uint32_t count : boundary_sizes({8, 16, 32, 96, 1024}, 1100)) {
    check_all_pairs(rough_points(count, random), static_cast<float>(std::exp2(random.real(-7, 0))));
  }
  for (const std::uint32_t count : {4096, 4097, 16385, on_emulator() ? 20000 : 140000}) {
    const Points points = uniform_points(count, count);
    const auto radius = static_cast<float>(std::sqrt(random.real(0.2, 4) / count));
    check_counts(points, radius, swept_pairs(points, radius));
  }
}

// Far from the origin a product's rounding is a large part of a cell, and further out floats are sparser than cells.
TEST_CASE("neighbor_count finds pairs a radius apart at every distance from the origin") {
  Random random = seeded();
  for (const float radius : kRadii) {
    const double reach = std::max(double{radius}, 0x1p-75);
    Points points;
    for (int exponent = -1; exponent <= 27; ++exponent) {
      const double centre = std::ldexp(random.chance(0.5) ? reach : -reach, exponent) * random.real(1, 2);
      const auto across = static_cast<float>(random.chance(0.5) ? centre : 0);
      for (int i = 0; i < 12; ++i) {
        add(points, stepped(static_cast<float>(centre + i * reach), random.integer(-1, 1)), across);
      }
    }
    const Ints expected = all_pairs(points, radius);
    check_counts(points, radius, expected);
    check_counts({points.y, points.x}, radius, expected);
  }
}

// Cells are 1.01371 radii wide. The grid changes its rule at 2^24 of them, and for about one radius in ten, a product
// rounded to nearest would skip a cell at some power of two before that.
TEST_CASE("neighbor_count is exact on consecutive floats across the changes of its grid") {
  check_counts({{0x1.17061p22f, 0x1.170614p22f}, {0, 0}}, 0x1.134p0f, {1, 1});
  Random random = seeded();
  for (int trial = 0; trial < 30; ++trial) {
    const auto radius = static_cast<float>(std::exp2(random.real(-30, 30)));
    Points points;
    for (int exponent = 19; exponent <= 24; ++exponent) {
      for (const float widths : {1.01371f, -1.01371f}) {
        for (int step = -6; step <= 6; ++step) add(points, stepped(std::ldexp(radius * widths, exponent), step), 0);
      }
    }
    check_all_pairs(trial % 2 == 0 ? points : Points{points.y, points.x}, radius);
  }
}

TEST_CASE("neighbor_count matches all pairs on clumps at arbitrary bit patterns") {
  Random random = seeded();
  for (const float radius : kRadii) {
    const double reach = std::max(double{radius}, 0x1p-75);
    const auto centre = [&] { return random.chance(0.3) ? 0 : stepped(0, random.integer(0, 0xffffffff)); };
    const auto around = [&](float value) {
      return random.chance(0.3) ? stepped(value, random.integer(0, 2))
                                : static_cast<float>(value + reach * random.real(-2, 2));
    };
    Points points;
    for (int clump = 0; clump < 40; ++clump) {
      const float x = centre();
      const float y = centre();
      for (auto left = random.integer(1, 20); left > 0; --left) add(points, around(x), around(y));
    }
    check_all_pairs(points, radius);
  }
}

TEST_CASE("neighbor_count is exact on lattices whose pairs lie right at the radius") {
  for (const float spacing : {1.0f, 0.1f, 1e-22f}) {
    Points points;
    for (int row = -12; row < 12; ++row) {
      for (int column = -12; column < 12; ++column) add(points, column * spacing, row * spacing);
    }
    for (const float steps : {1.0f, 5.0f, 100.0f}) check_all_pairs(points, steps * spacing);
  }
  // Long enough to meet cells at every phase.
  Points chain;
  for (int i = -2000; i < 2000; ++i) add(chain, i, 0);
  const Ints expected = swept_pairs(chain, 1);
  check_counts(chain, 1, expected);
  check_counts({chain.y, chain.x}, 1, expected);
}

TEST_CASE("neighbor_count handles duplicates, lines and clusters") {
  check_counts({std::vector<float>(2100, -7.5f), std::vector<float>(2100, 3e20f)}, 0, Ints(2100, 2099));
  const std::vector<float> line = uniform_points(5000, 1).x;
  const std::vector<float> level(5000, -0.25f);
  const Ints expected = swept_pairs({line, level}, 1e-3f);
  check_counts({line, level}, 1e-3f, expected);
  check_counts({level, line}, 1e-3f, expected);
  const Points clusters = clustered_points(6000, 20, 2);
  for (const float radius : {1e-5f, 3e-3f}) check_counts(clusters, radius, swept_pairs(clusters, radius));
}

// None of these has a near pair. At full size, each would take 10^12 tests if its points shared a cell.
TEST_CASE("neighbor_count finishes on outliers, non-finite points and tiny scales") {
  const std::uint32_t side = on_emulator() ? 128 : 1024;
  const Kernel kernel = Kernel::family("spatial.neighbor_count");
  const auto check_lonely = [&](float radius, const auto& coordinate) {
    Points points{{-kLargest, kLargest}, {kLargest, -kLargest}};
    for (std::uint32_t row = 0; row < side; ++row) {
      for (std::uint32_t column = 0; column < side; ++column) add(points, coordinate(column), coordinate(row));
    }
    Ints neighbors(points.count());
    kernel(out(neighbors), in(points.x), in(points.y), points.count(), radius);
    check_same(neighbors, Ints(points.count(), 0));
  };
  check_lonely(0.5f, [](float i) { return i; });
  check_lonely(0, [](float i) { return i; });
  check_lonely(1, [](float i) { return i * 8192; });
  check_lonely(1, [](float i) { return 1e30f + i * 1e25f; });
  check_lonely(0, [](float i) { return i * 2e-19f; });
  check_lonely(1, [](float i) { return i < 50 ? kNan : kInfinity; });
}

TEST_CASE("neighbor_count refuses a radius that is negative or has no finite square") {
  const std::vector<float> zero = {0};
  Ints neighbors(1);
  for (const float radius : {-1.0f, -1e-45f, kNan, kInfinity, 0x1p64f}) {
    Kernel::every("spatial.neighbor_count")[0].check_refuses(ACCY_ERROR_REQUIREMENT,
                                                             {out(neighbors), in(zero), in(zero), 1u, radius});
  }
}

TEST_CASE("neighbor_count matches the reference on real points" * real_data()) {
  for (const DataFile& file : data_files("points")) {
    CAPTURE(file.name);
    const Points points = read_points(file.path);
    const float extent = 1 / geometry_around(points, 1).inv_cell_size;
    for (const float radius : {0.0f, extent / 1000}) check_counts(points, radius, swept_pairs(points, radius));
  }
}

// The records pass 4 GB.
TEST_CASE("neighbor_count handles 2^28 points and more" * large()) {
  constexpr std::uint32_t kSide = (1 << 14) + 1;
  constexpr std::uint32_t kCount = kSide * kSide;
  HugeArray<float> x(kCount);
  HugeArray<float> y(kCount);
  HugeArray<std::int32_t> neighbors(kCount);
  std::vector<float> columns(kSide);
  std::iota(columns.begin(), columns.end(), 0.0f);
  for (std::size_t row = 0; row < kSide; ++row) {
    x.write(row * kSide, columns);
    y.write(row * kSide, std::vector<float>(kSide, row));
  }
  Kernel::family("spatial.neighbor_count")(neighbors, x, y, kCount, 1.0f);
  for (std::size_t row = 0; row < kSide; row += 64) {
    Ints expected(kSide, row == 0 || row == kSide - 1 ? 3 : 4);
    --expected.front();
    --expected.back();
    check_same(neighbors.read(row * kSide, kSide), expected);
  }
}

}  // namespace
}  // namespace accy::conformance
