// The families that take a grid from the caller, alone and chained.
#include <bit>

#include "reference.hpp"

namespace accy::conformance {
namespace {

const Geometry kGrids[] = {
    {0, 0, 10, 10, 10}, {0.1f, -0.3f, 7.3f, 5, 11}, {0, 0, 40, 40, 1}, {0, 0, 40, 1, 40}, {0, 0, 1, 1, 1}};

Ints run_cells(const Kernel& kernel, const Points& points, const Geometry& grid) {
  Ints ids(points.count());
  kernel.launch(grid.between({out(ids), in(points.x), in(points.y), points.count()}));
  return ids;
}

void check_build(const Kernel& kernel, const Points& points, const Geometry& grid) {
  BuiltGrid built{Ints(points.count()), Ints(grid.cells() + 1)};
  kernel.launch(
      grid.between({out(built.sorted_indices), out(built.offsets), in(points.x), in(points.y), points.count()}));
  const BuiltGrid expected = built_grid(points, grid);
  check_same(built.sorted_indices, expected.sorted_indices);
  check_same(built.offsets, expected.offsets);
}

template <typename Offset>
struct Query {
  const Points& points;
  Geometry grid;
  Ints sorted_indices;
  std::vector<Offset> offsets;
  std::uint32_t stride;
  float radius;

  std::vector<Argument> arguments(Ints& neighbors) const {
    return grid.between({out(neighbors), in(points.x), in(points.y), in(sorted_indices), in(offsets), points.count()},
                        {stride, radius});
  }

  Ints run(const Kernel& kernel) const {
    Ints neighbors(points.count());
    kernel.launch(arguments(neighbors));
    return neighbors;
  }

  Ints reference() const {
    const std::int64_t count = points.count();
    const std::int64_t columns = grid.dims_x;
    const auto start = [&](std::int64_t cell) {
      return cell == grid.cells() ? count : saturated(offsets[cell * stride], count);
    };
    const Ints ids = cell_ids(points, grid);
    Ints neighbors(count);
    for (std::int64_t point = 0; point < count; ++point) {
      const std::int64_t column = ids[point] % columns;
      for (std::int64_t row = ids[point] / columns - 1; row <= ids[point] / columns + 1; ++row) {
        if (row < 0 || row >= grid.dims_y) continue;
        const std::int64_t end = start(row * columns + std::min(column + 2, columns));
        for (auto slot = start(row * columns + std::max<std::int64_t>(column - 1, 0)); slot < end; ++slot) {
          const std::int64_t other = sorted_indices[slot];
          neighbors[point] += other >= 0 && other < count && other != point && is_near(points, point, other, radius);
        }
      }
    }
    return neighbors;
  }
};

// The offsets between those of two cells hold rubbish.
template <typename Offset>
Query<Offset> sound_query(const Points& points, const Geometry& grid, std::uint32_t stride) {
  const BuiltGrid built = built_grid(points, grid);
  std::vector<Offset> offsets((grid.cells() - 1) * stride + 1, 77);
  for (std::size_t cell = 0; cell < grid.cells(); ++cell) offsets[cell * stride] = built.offsets[cell];
  return {points, grid, built.sorted_indices, offsets, stride, 0.99f / grid.inv_cell_size};
}

template <typename Offset>
std::vector<Kernel> query_kernels() {
  return Kernel::every("spatial.grid_neighbor_count",
                       std::is_integral_v<Offset> ? "offsets_dtype=i32" : "offsets_dtype=f32");
}

// Every stage runs on the device, on what the one before it wrote.
void check_chain(const Points& points, std::uint32_t side) {
  const std::uint32_t count = points.count();
  const std::uint32_t blocks = (count + 255) / 256;
  const Geometry grid = geometry_around(points, side);
  const Ints ids = run_cells(Kernel::target("accy.kernel.spatial.grid_cells_family_256_f32"), points, grid);

  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  Ints sorted_ids(count);
  Query<float> query{points, grid, Ints(count), {}, blocks, 0.5f / grid.inv_cell_size};
  const auto key_bits = static_cast<std::uint32_t>(std::bit_width(grid.cells() - 1));
  Kernel::family("sort.radix_pairs", "dtype=i32")(out(sorted_ids), out(query.sorted_indices), in(ids), in(numbers),
                                                  count, key_bits);
  std::vector<float> counts(std::size_t{grid.cells()} * blocks);
  Kernel::target("accy.kernel.spatial.grid_count_family_4096_256_i32")(out(counts), in(sorted_ids), count,
                                                                       grid.cells());
  query.offsets.resize(counts.size());
  Kernel::family("scan.prefix_sum", "mode=exclusive,dtype=f32")(out(query.offsets), in(counts),
                                                                std::uint64_t{counts.size()});
  const Ints expected = swept_pairs(points, query.radius);
  check_same(query.run(Kernel::target("accy.kernel.spatial.grid_neighbor_count_family_256_f32")), expected);

  Query<std::int32_t> built{points, grid, Ints(count), Ints(grid.cells() + 1), 1, query.radius};
  Kernel::family("spatial.grid_build")
      .launch(grid.between({out(built.sorted_indices), out(built.offsets), in(points.x), in(points.y), count}));
  check_same(built.sorted_indices, query.sorted_indices);
  check_same(built.run(query_kernels<std::int32_t>().front()), expected);

  Ints whole(count);
  Kernel::family("spatial.neighbor_count")(out(whole), in(points.x), in(points.y), count, query.radius);
  check_same(whole, expected);
}

TEST_CASE("grid_cells truncates, saturates and clamps") {
  const Points points{{0.5f, 3.99f, -0.5f, 9, kNan, kInfinity, -kInfinity, 1},
                      {0.5f, 1, 2.5f, 9, 1.5f, kNan, kLargest, 0}};
  const Points far{{0x1p31f, 0x1p31f - 128, 0x1p32f, 16777216}, {0, 0, 0, 0}};
  for (const Kernel& kernel : Kernel::every("spatial.grid_cells")) {
    check_same(run_cells(kernel, points, {0, 0, 1, 4, 3}), {0, 7, 8, 11, 4, 3, 8, 1});
    check_same(run_cells(kernel, far, {0, 0, 1, 2147483647, 1}), {2147483646, 2147483520, 2147483646, 16777216});
    check_same(run_cells(kernel, {far.y, far.x}, {0, 0, 1, 1, 16777220}), {16777219, 16777219, 16777219, 16777216});
  }
}

TEST_CASE("grid_cells matches the reference") {
  Random random = seeded();
  for (const std::uint32_t count : boundary_sizes({32, 256, 1 << 16}, 70000)) {
    const Points points = rough_points(count, random);
    const Geometry grid = count % 2 == 0 ? kGrids[count / 2 % 5] : Geometry{-0.05f, 0.3f, 46000.7f, 46340, 46341};
    for (const Kernel& kernel : Kernel::every("spatial.grid_cells")) {
      check_same(run_cells(kernel.shifted(count % 3), points, grid), cell_ids(points, grid));
    }
  }
}

TEST_CASE("grid_count counts each block's clamped ids") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every("spatial.grid_count")) {
    const std::uint32_t threads = std::stoi(kernel.parameter("threads"));
    const std::int32_t most = std::stoi(kernel.parameter("cells"));
    for (const std::uint32_t count :
         boundary_sizes({threads, 8 * threads, 32 * threads}, on_emulator() ? 9000 : 70000)) {
      for (const std::int32_t cells : {1, static_cast<std::int32_t>(random.integer(2, most)), most}) {
        Ints ids = random.values<std::int32_t>(count, -2, cells + 2);
        if (count > 1) ids.front() = std::numeric_limits<std::int32_t>::min();
        if (count > 1) ids.back() = std::numeric_limits<std::int32_t>::max();
        const std::size_t blocks = (count + threads - 1) / threads;
        std::vector<float> expected(cells * blocks);
        for (std::size_t i = 0; i < count; ++i) ++expected[std::clamp(ids[i], 0, cells - 1) * blocks + i / threads];
        std::vector<float> counts(expected.size());
        kernel.shifted(count % 2)(out(counts), in(ids), count, static_cast<std::uint32_t>(cells));
        check_same(counts, expected);
      }
    }
  }
}

TEST_CASE_TEMPLATE("grid_neighbor_count matches all pairs on a sound grid", Offset, float, std::int32_t) {
  Random random = seeded();
  std::size_t turn = 0;
  for (const std::uint32_t count : boundary_sizes({32, 256, 1024}, 1100)) {
    const Points points = rough_points(count, random);
    const auto query = sound_query<Offset>(points, kGrids[turn % 5], 1 + turn % 3);
    const Ints expected = all_pairs(points, query.radius);
    for (const Kernel& kernel : query_kernels<Offset>()) check_same(query.run(kernel.shifted(turn % 2)), expected);
    ++turn;
  }
}

TEST_CASE_TEMPLATE("grid_neighbor_count clamps offsets and skips bad indices", Offset, float, std::int32_t) {
  using Limits = std::numeric_limits<Offset>;
  const std::vector<Offset> odd = {Limits::lowest(), Limits::max(), Limits::quiet_NaN(), Limits::infinity(), -1};
  Random random = seeded();
  for (const Geometry& grid : kGrids) {
    const Points points = rough_points(1500, random);
    auto query = sound_query<Offset>(points, grid, 2);
    for (Offset& offset : query.offsets) {
      if (random.chance(0.2)) offset = static_cast<Offset>(random.real(-100, 1600));
      if (random.chance(0.1)) offset = odd[random.bits() % odd.size()];
    }
    for (std::int32_t& index : query.sorted_indices) {
      if (random.chance(0.2)) index = static_cast<std::int32_t>(random.integer(-50, 1550));
      if (random.chance(0.05)) index = static_cast<std::int32_t>(random.bits());
    }
    const Ints expected = query.reference();
    for (const Kernel& kernel : query_kernels<Offset>()) check_same(query.run(kernel), expected);
  }
}

TEST_CASE("grid_neighbor_count takes the points of a cell in any order") {
  Random random = seeded();
  const Points points = rough_points(1200, random);
  for (const Geometry& grid : kGrids) {
    auto query = sound_query<std::int32_t>(points, grid, 1);
    const Ints ids = cell_ids(points, grid);
    random.shuffle(query.sorted_indices);
    std::ranges::stable_sort(query.sorted_indices, {}, [&](std::int32_t point) { return ids[point]; });
    check_same(query.run(query_kernels<std::int32_t>().front()), all_pairs(points, query.radius));
  }
}

TEST_CASE("grid_neighbor_count takes a radius of a whole cell, even where its square overflows") {
  const Points points{{0, 3, 3, kInfinity, kNan}, {0, 4, 4, 0, 0}};
  for (const Kernel& kernel : query_kernels<float>()) {
    Query<float> query{points, {0, 0, 0.2f, 1, 1}, {0, 1, 2, 3, 4}, {0}, 1, 5};
    check_same(query.run(kernel), {2, 2, 2, 0, 0});
    query.grid.inv_cell_size = 0x1p-100f;
    query.radius = 0x1p100f;
    check_same(query.run(kernel), {3, 3, 3, 3, 0});
  }
}

void check_all_pairs_found(const Points& points, const Geometry& grid, float radius) {
  CAPTURE(grid.origin_x);
  CAPTURE(grid.inv_cell_size);
  CAPTURE(radius);
  auto query = sound_query<std::int32_t>(points, grid, 1);
  query.radius = radius;
  check_same(query.run(query_kernels<std::int32_t>().front()), all_pairs(points, radius));
}

TEST_CASE("grid_neighbor_count finds neighbours that rounding puts two cells apart") {
  const Points pair{{-0.9f, -0.6f}, {0, 0}};
  REQUIRE(all_pairs(pair, 0.3f) == Ints{1, 1});
  check_all_pairs_found(pair, {-3, 0, 1 / 0.3f, 20, 1}, 0.3f);
  check_all_pairs_found({pair.y, pair.x}, {0, -3, 1 / 0.3f, 1, 20}, 0.3f);
  check_all_pairs_found({{-1e-8f, 1}, {0, 0}}, {-1e-9f, 0, 1.000001f, 3, 1}, 1);
  check_all_pairs_found({{0, 0.85f}, {0, 0}}, {0, 0, static_cast<float>(1 / 0.85), 3, 3}, 0.85f);
}

// Points lie within a few floats of the cells' corners, in and around the grid.
TEST_CASE("grid_neighbor_count matches all pairs with cells as wide as the radius, at any scale and place") {
  Random random = seeded();
  for (int round = 0; round < 150; ++round) {
    const double cell = std::exp2(round % 3 == 0 ? random.real(-126, 100) : random.real(-4, 4));
    const double origin = cell * (round % 2 == 0 ? random.real(-8, 2) : std::exp2(random.real(0, 25)));
    const auto coordinate = [&] {
      auto value = static_cast<float>(origin + cell * static_cast<double>(random.integer(-2, 13)));
      const float away = random.chance(0.5) ? kInfinity : -kInfinity;
      for (auto steps = random.integer(0, 2); steps > 0; --steps) value = std::nextafter(value, away);
      return value;
    };
    Points points = rough_points(30, random);
    while (points.count() < 300) {
      points.x.push_back(coordinate());
      points.y.push_back(coordinate());
    }
    const auto corner = static_cast<float>(origin);
    const auto radius = static_cast<float>(cell * (round % 5 == 0 ? 1.000005 : 1));
    check_all_pairs_found(points, {corner, corner, static_cast<float>(1 / cell), 11, 12}, radius);
  }
}

// Floats near the far end of this grid are two cells apart, so the points of one cluster land that far apart too.
TEST_CASE("grid_neighbor_count matches all pairs far from the origin") {
  Random random = seeded();
  const Points points{random.values<float>(200, -6, 6), std::vector<float>(200)};
  const std::uint32_t cells = (1 << 24) + 100;
  check_all_pairs_found(points, {-0x1p24f, 0, 1, cells, 1}, 1);
  check_all_pairs_found({points.y, points.x}, {0, -0x1p24f, 1, 1, cells}, 0.5f);
}

TEST_CASE("grid_build matches a stable sort") {
  Random random = seeded();
  std::size_t turn = 0;
  for (const std::uint32_t count : boundary_sizes({32, 1024, 4096, 1 << 16}, on_emulator() ? 9000 : 140000)) {
    const Points points = rough_points(count, random);
    for (const Kernel& kernel : Kernel::every("spatial.grid_build")) {
      const Geometry grid = turn % 3 == 0 ? unit_square(random.integer(2, 100)) : kGrids[turn % 5];
      check_build(kernel.shifted(turn++ % 4), points, grid);
    }
  }
}

TEST_CASE("grid_build handles cell counts around its tiles and key widths") {
  Random random = seeded();
  const Points points = rough_points(300, random);
  for (const std::uint32_t cells : boundary_sizes({32, 256, 1024, 4096}, 9000)) {
    if (cells == 0) continue;
    for (const Kernel& kernel : Kernel::every("spatial.grid_build")) {
      check_build(kernel, points, {0, 0, static_cast<float>(cells), cells, 1});
    }
  }
}

TEST_CASE("grid_build agrees on both sides of its one-launch limits") {
  Random random = seeded();
  const Kernel kernel = Kernel::target("accy.kernel.spatial.grid_build_family_256_f32");
  const std::uint32_t limit = std::stoi(kernel.parameter("direct_limit"));
  for (const std::uint32_t count : {limit, limit + 1}) {
    for (const std::uint32_t cells : {2 * limit, 2 * limit + 1}) {
      check_build(kernel, rough_points(count, random), {0, 0, static_cast<float>(cells), cells, 1});
    }
  }
}

TEST_CASE("grid_build handles one crowded cell, and mostly empty ones") {
  const Kernel kernel = Kernel::family("spatial.grid_build");
  const std::uint32_t count = on_emulator() ? 20000 : 400000;
  for (const float place : {0.0f, 0.5f, 1.0f}) {
    check_build(kernel, {std::vector<float>(count, place), std::vector<float>(count, place)}, unit_square(100));
  }
  const Geometry fine = unit_square(on_emulator() ? 400 : 2500);
  check_build(kernel, {std::vector<float>(count, 0.5f), std::vector<float>(count, 0.5f)}, fine);
  check_build(kernel, clustered_points(3000, 5, 1), fine);
  check_build(kernel, {}, fine);
}

TEST_CASE("the staged chain, the whole jobs and all pairs agree") {
  check_chain(uniform_points(700, 1), 7);
  check_chain(clustered_points(5000, 12, 2), 40);
  if (!on_emulator()) check_chain(uniform_points(40000, 3), 64);
}

TEST_CASE("the staged chain and the whole jobs agree on real points" * real_data()) {
  for (const DataFile& file : data_files("points")) {
    CAPTURE(file.name);
    const Points points = read_points(file.path);
    check_chain(points, 64);
    check_build(Kernel::family("spatial.grid_build"), points, geometry_around(points, 500));
  }
}

TEST_CASE("a bad geometry is refused") {
  const Points points{{0.5f}, {0.5f}};
  const Ints index = {0};
  Ints first(1);
  Ints second(5);
  const Geometry grids[] = {{kNan, 0, 1, 2, 2},      {0, -kInfinity, 1, 2, 2}, {0, 0, 0, 2, 2}, {0, 0, -1, 2, 2},
                            {0, 0, kInfinity, 2, 2}, {0, 0, kNan, 2, 2},       {0, 0, 1, 0, 2}, {0, 0, 1, 2, 0},
                            {0, 0, 1, 65536, 32768}, {0, 0, 1, 65536, 65536}};
  for (const Geometry& grid : grids) {
    const accy_status status = grid.dims_x == 0 || grid.dims_y == 0 ? ACCY_ERROR_OUT_OF_RANGE : ACCY_ERROR_REQUIREMENT;
    const Query<std::int32_t> query{points, grid, index, second, 1, 0};
    Kernel::every("spatial.grid_cells")[0].check_refuses(status,
                                                         grid.between({out(first), in(points.x), in(points.y), 1u}));
    Kernel::every("spatial.grid_build")[0].check_refuses(
        status, grid.between({out(first), out(second), in(points.x), in(points.y), 1u}));
    query_kernels<std::int32_t>()[0].check_refuses(status, query.arguments(first));
  }
}

TEST_CASE("grid_count and grid_neighbor_count refuse what they cannot do") {
  std::vector<float> counts(65);
  const Ints ids = {0};
  const Kernel count = Kernel::target("accy.kernel.spatial.grid_count_family_64_96_i32");
  count.check_refuses(ACCY_ERROR_REQUIREMENT, {out(counts), in(ids), 1u, 65u});
  count.check_refuses(ACCY_ERROR_OUT_OF_RANGE, {out(counts), in(ids), 1u, 0u});

  const Points points{{0.5f}, {0.5f}};
  Ints neighbors(1);
  const Kernel kernel = query_kernels<float>()[0];
  auto query = sound_query<float>(points, unit_square(4), 1);
  query.radius = 0.3f;
  CHECK(kernel.check_refuses(ACCY_ERROR_REQUIREMENT, query.arguments(neighbors)).find("exceeds a cell") !=
        std::string::npos);
  for (const float radius : {-0.1f, kNan, kInfinity}) {
    query.radius = radius;
    kernel.check_refuses(ACCY_ERROR_REQUIREMENT, query.arguments(neighbors));
  }
  query.radius = 0.25f;
  query.stride = 0;
  kernel.check_refuses(ACCY_ERROR_OUT_OF_RANGE, query.arguments(neighbors));

  // Requirements are checked before lengths, so the buffers need not be that long.
  CHECK(kernel
            .check_refuses(ACCY_ERROR_REQUIREMENT, query.grid.between({out(neighbors), in(points.x), in(points.y),
                                                                       in(ids), in(query.offsets), (1u << 24) + 1},
                                                                      {1u, 0.25f}))
            .find("f32 offsets") != std::string::npos);
}

}  // namespace
}  // namespace accy::conformance
