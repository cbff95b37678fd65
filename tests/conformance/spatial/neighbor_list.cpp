#include "list_kernel.hpp"

namespace accy::conformance {
namespace {

using Box = std::array<Triple, 3>;

constexpr std::uint32_t kAllAxes = 7;
constexpr Box kCube{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
constexpr Box kSkewed{{{1, 0.1, -0.2}, {0.6, 0.9, 0.1}, {-0.3, 0.4, 1.1}}};

Box diagonal(double x, double y, double z) { return {{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}; }

Triple combined(const Box& box, const Triple& amounts) {
  Triple sum{};
  for (int a = 0; a < 3; ++a) {
    for (int k = 0; k < 3; ++k) sum[k] += amounts[a] * box[a][k];
  }
  return sum;
}

// Points spread evenly from `low` to `high` boxes along each axis.
System scattered(std::uint32_t count, double radius, const Box& box, Random& random, double low = 0, double high = 1) {
  System system{{}, radius, box, kAllAxes};
  for (std::uint32_t i = 0; i < count; ++i) {
    system.positions.push_back(combined(box, {random.real(low, high), random.real(low, high), random.real(low, high)}));
  }
  return system;
}

// In a unit box.
double radius_for(double neighbors, std::uint32_t count, int dims) {
  return std::pow(neighbors / (dims + 1) / std::max(count, 1u), 1.0 / dims);
}

void check_fails(const ListKernel& list, const System& system) {
  INFO(list.kernel.name());
  const Lists lists = list.call(list.fitted(system), 50);
  check_same(lists.offsets, std::vector<std::int64_t>(system.positions.size() + 1, -1));
  check_same(lists.neighbors, Ints(50, -1));
}

TEST_CASE("neighbor_list gives the known answers") {
  for (const ListKernel& list : ListKernel::every()) {
    const auto entries = [&](const System& system) { return list.sorted_entries(list.fitted(system)); };
    CHECK((entries({{{0, 0, 0}, {9, 9, 9}, {3, -4, 0}}, 5}) == std::vector<ListEntry>{{0, 2, {}}, {2, 0, {}}}));
    if (!list.is_periodic) continue;
    CHECK((entries({{{0.5, 1, 1}, {29.5, 11, 1}}, 2, diagonal(10, 10, 10), kAllAxes}) ==
           std::vector<ListEntry>{{0, 1, {-3, -1, 0}}, {1, 0, {3, 1, 0}}}));
    CHECK((entries({{{7, 7, 7}}, 1.5, diagonal(9, 1, 9), kAllAxes}) ==
           std::vector<ListEntry>{{0, 0, {0, -1, 0}}, {0, 0, {0, 1, 0}}}));
    // The first three shells of a face-centred cubic lattice, or the first two of a hexagonal one.
    const Box lattice{{{1, 0, 0}, {0.5, std::sqrt(0.75), 0}, {0.5, std::sqrt(1.0 / 12), std::sqrt(2.0 / 3)}}};
    CHECK(list.check({{{0.1, 0.2, 0.3}}, 1.8, lattice, kAllAxes}) == (list.dims == 3 ? 12 + 6 + 24 : 6 + 6));
  }
}

TEST_CASE("neighbor_list matches all pairs at sizes around its boundaries") {
  Random random = seeded();
  const std::vector<ListKernel> lists = ListKernel::every();
  std::size_t turn = random.bits() % lists.size();
  std::vector<std::uint32_t> counts = boundary_sizes({16, 32, 64, 256, 512}, 1100);
  counts.insert(counts.end(), {2049, 4096, 4097, on_emulator() ? 4500u : 20000u});
  for (const std::uint32_t count : counts) {
    for (std::size_t left = count < 3 ? lists.size() : count < 2000 ? 2 : 1; left > 0; --left) {
      const ListKernel& list = lists[turn++ % lists.size()];
      const double neighbors = std::exp2(random.real(0, count < 2000 ? 6 : 3));
      list.check(scattered(count, radius_for(neighbors, count, list.dims), kSkewed, random));
    }
  }
}

// These pass the ends of a batch, a queue and the tape.
TEST_CASE("neighbor_list handles coincident points and tight clusters") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every()) {
    const std::size_t count = random.integer(64, 66);
    CHECK(list.check({std::vector<Triple>(count, {-7.5, 0.5, 3e5}), 0, kCube, kAllAxes}) == count * (count - 1));
    // A point in a cube of 2.5 radii has hundreds of candidates. The box is centred on 0, so 0.5 is its corner.
    list.check(scattered(700, 0.001, kCube, random, 0.1, 0.1025));
    if (list.is_periodic) list.check(scattered(300, 0.001, kCube, random, 0.499, 0.5015));
  }
}

TEST_CASE("neighbor_list writes what fits, in the same order each time") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every()) {
    const double boxes = list.is_periodic && list.is_half ? 1e4 : 1;
    const System system = list.fitted(scattered(150, radius_for(40, 150, list.dims), kSkewed, random, 0, boxes));
    const std::int64_t total = list.call(system, 0).offsets.back();
    const Lists whole = list.call(system, total);
    for (const std::int64_t capacity : {std::int64_t{1}, random.integer(2, total), total - 1, total + 40}) {
      Lists expected = whole;
      expected.neighbors.resize(capacity, -1);
      if (list.is_periodic) expected.shifts.resize(capacity * list.dims, -1);
      const Lists part = list.call(system, capacity);
      check_same(part.offsets, expected.offsets);
      check_same(part.neighbors, expected.neighbors);
      check_same(part.shifts, expected.shifts);
    }
  }
}

// Far from the origin a product's rounding is a large part of a cell, and further out floats are sparser than cells.
TEST_CASE("neighbor_list is exact in open space at every scale and distance from the origin") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=false")) {
    const int digits = list.is_f32 ? 24 : 53, range = list.is_f32 ? 63 : 511;
    const double least_root = list.is_f32 ? 0x1p-75 : 0x1p-538;
    std::vector<double> radii = {0, 3 * least_root, std::ldexp(1.9, range)};
    for (int i = 0; i < 12; ++i) radii.push_back(list.rounded(std::exp2(random.real(-30, 30))));
    for (const double radius : radii) {
      System system{{}, radius};
      const double reach = std::max(radius, least_root);
      for (const int exponent :
           {0, 9, digits - 5, digits - 4, digits - 3, digits - 2, digits - 1, digits, digits + 3}) {
        // Cells are 1.01371 radii wide, and a rounded product would skip one at a power of two.
        const double centre = std::ldexp(reach * (random.chance(0.5) ? 1.01371f : -1.01371f), exponent);
        const double gap = std::ldexp(1, std::ilogb(centre) + 1 - digits);
        const auto axis = random.integer(0, list.dims - 1);
        for (int step = -6; step <= 6; ++step) {
          system.positions.emplace_back()[axis] = centre + step * gap;
          system.positions.emplace_back()[axis] = centre + step * reach;
        }
      }
      list.check(system);
    }
  }
}

TEST_CASE("neighbor_list tells pairs just inside the radius from those just outside, in a crowd") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("dtype=f64")) {
    for (const double scale : {1.0, 0x1p-38, 0x1p38, 0x1p-70, 0x1p70}) {
      System system = scattered(40, 0.3 * scale, diagonal(scale, scale, scale), random);
      for (int i = 0; i < 40; ++i) {
        const double angle = random.real(0, 7);
        const double distance = system.radius * (1 + std::ldexp(i % 2 == 0 ? 1 : -1, -18 - i / 2));
        Triple partner = system.positions[i];
        partner[0] += distance * std::cos(angle);
        partner[1] += distance * std::sin(angle);
        system.positions.push_back(partner);
      }
      list.check(system);
    }
  }
}

TEST_CASE("neighbor_list is symmetric on lattices whose pairs lie right at the radius") {
  for (const ListKernel& list : ListKernel::every()) {
    const int side = list.dims == 3 ? 6 : 15;
    for (const double spacing : {1.0, 0.1}) {
      System system{
          {}, spacing == 1 ? 1 : 2 * spacing, diagonal(side * spacing, side * spacing, side * spacing), kAllAxes};
      system.box[1][0] = 2 * spacing;
      for (int i = 0; i < std::pow(side, list.dims); ++i) {
        const int row = i / side, layer = row / side;
        system.positions.push_back({i % side * spacing, row % side * spacing, layer * spacing});
      }
      list.check(system);
    }
  }
}

TEST_CASE("neighbor_list gives points that are not finite no neighbours") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every()) {
    System system = scattered(300, 0.2, kSkewed, random);
    system.periodic_axes = random.integer(0, kAllAxes);
    const double odd[] = {kNan, kInfinity, -kInfinity};
    for (Triple& position : system.positions) {
      if (random.chance(0.3)) position[random.integer(0, list.dims - 1)] = odd[random.integer(0, 2)];
    }
    list.check(system);
  }
}

// No point has a neighbour. At full size, each third would take 10^10 tests if its points shared a cell.
TEST_CASE("neighbor_list finishes on outliers, non-finite points and nearly empty boxes") {
  System system{{}, 0.5, diagonal(1e5, 1e5, 1e5), 0b101};
  for (int row = 0; row < (on_emulator() ? 1 : 128); ++row) {
    for (int column = 0; column < 1024; ++column) {
      const double x = column, y = row;
      system.positions.insert(system.positions.end(),
                              {{x, y, y}, {x, 1e30 + y * 1e25, 0}, {0, column < 50 ? kNan : kInfinity, 0}});
    }
  }
  for (const ListKernel& list : ListKernel::every("dims=3,pairs=half")) {
    check_same(list.call(list.fitted(system), 0).offsets, std::vector<std::int64_t>(system.positions.size() + 1, 0));
  }
}

TEST_CASE("neighbor_list matches all images in skewed, thin and partly periodic boxes") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true")) {
    for (std::uint32_t trial = 0; trial < 16; ++trial) {
      // Each edge has a length of its own, and leans on those before it. Every other box is then turned askew.
      Box box{};
      for (int a = 0; a < list.dims; ++a) {
        box[a][a] = std::exp2(random.real(-1.5, 3)) * (random.chance(0.2) ? -1 : 1);
        for (int k = 0; k < a; ++k) box[a][k] = random.chance(0.3) ? 0 : random.real(-2, 2) * box[k][k];
      }
      if (trial % 2 == 1) {
        for (Triple& edge : box) edge = combined(kSkewed, edge);
      }
      const auto count = static_cast<std::uint32_t>(std::min(120.0, 4 + 5 * std::abs(box[0][0] * box[1][1])));
      const double outside = random.chance(0.5) ? 0 : 1;
      System system = scattered(count, 1, box, random, -outside, 1 + outside);
      system.periodic_axes = trial < 8 ? kAllAxes : trial / 2 + random.integer(0, 3);
      list.check(system);
    }
    list.check(scattered(3, 4.2, kSkewed, random));
    list.check(scattered(30, 1, {{{9, 0, 0}, {0.02, 0.05, 0}, {1, 0, 9}}}, random));
    list.check(scattered(60, 0.4, {{{1, 0, 0}, {40, 1, 0}, {-20, 3, 1}}}, random));
  }
}

// Unreduced, these boxes have about as many images in reach as the limit allows, or more.
TEST_CASE("neighbor_list takes a box of any skew, and counts shifts in its rows") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true")) {
    const Box sheared{{{1, 0, 0}, {list.dims == 3 ? 30.0 : 4e4, 1, 0}, {-20, 30, 1}}};
    // In 3-D no edge gets shorter by one other alone.
    const Box flat = list.dims == 3 ? Box{{{1, 0, 0}, {-0.5, 0.87, 0}, {-0.5, -0.87, 0.025}}}
                                    : Box{{{144, 89, 0}, {233, 144, 0}, {0, 0, 1}}};
    for (Box box : {sheared, flat}) {
      for (Triple& edge : box) edge = combined(kSkewed, edge);
      System system = scattered(3, 0.7, kCube, random, -2, 2);
      system.box = box;
      list.check(system);
    }
  }
}

TEST_CASE("neighbor_list gives the same lists however long a vector that no pair crosses") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true")) {
    System system = scattered(50, 3, diagonal(10, 10, 10), random);
    const int last = list.dims - 1;
    system.box[last][last] = 100;
    list.check(system);
    const std::vector<ListEntry> expected = list.sorted_entries(list.fitted(system));
    for (const double length : {1e10, 1e30}) {
      system.box[last][last] = length;
      CHECK((list.sorted_entries(list.fitted(system)) == expected));
      System slab = system;
      slab.periodic_axes = (1 << last) - 1;
      slab.box[last][0] = length;
      CHECK((list.sorted_entries(list.fitted(slab)) == expected));
    }
  }
}

TEST_CASE("neighbor_list needs no larger workspace for fewer points") {
  for (const ListKernel& list : ListKernel::every()) {
    // Teams halve just past these counts.
    for (std::uint32_t count = 16 * std::max<std::uint32_t>(device().sm_count, 1); count < 200000; count *= 2) {
      CHECK(list.workspace_size(count) <= list.workspace_size(count + 1));
      CHECK(list.workspace_size(count + 1) <= list.workspace_size(2 * count));
    }
  }
}

TEST_CASE("neighbor_list takes points far outside the box") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true")) {
    // The CPU packs a home into as few as 8 bits here, and takes another path if one does not fit.
    for (const double boxes : {120.0, 4000.0, 1e5, 1e8})
      list.check(scattered(150, 0.25, kSkewed, random, -boxes, boxes));
    // A slab or a wire, with clumps at any distance along the open coordinate.
    System system = scattered(200, 0.3, {{{1, 0, 0}, {0.3, 1, 0.2}, {0.5, 0, 1}}}, random);
    system.periodic_axes = random.chance(0.5) ? 0b101 : 0b001;
    const double distances[] = {0, -1e3, 1e7, 1e15, -1e30, kLargest};
    for (Triple& position : system.positions) position[1] += distances[random.integer(0, 5)];
    list.check(system);
  }
}

// There the rounding of a position is a large part of the radius, and a pair that one side missed would show.
TEST_CASE("neighbor_list is symmetric across the faces of a wide box") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true,pairs=full")) {
    for (const int exponent : {19, 20, 21, 21, 22, 22, 23, 23}) {
      Box box = kSkewed;
      const double radii = std::ldexp(random.real(1, 2), list.is_f32 ? exponent : exponent + 28);
      for (Triple& edge : box) edge = combined(diagonal(radii, radii, radii), edge);
      System system = list.fitted({{}, 1, box, kAllAxes});
      for (int clump = 0; clump < 20; ++clump) {
        Triple boxes{random.real(), random.real(), random.real()};
        boxes[random.integer(0, list.dims - 1)] = 0.5;
        for (const Triple& step : scattered(15, 1, kCube, random, -2, 2).positions) {
          const Triple centre = combined(system.box, boxes);
          system.positions.push_back({centre[0] + step[0], centre[1] + step[1], centre[2] + step[2]});
        }
      }
      list.check(system);
    }
  }
}

TEST_CASE("neighbor_list is symmetric all along a box with one long vector") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true,pairs=full")) {
    for (const double lean : {0.0, 1e-3, 0.2, 0.7}) {
      const double length = std::ldexp(random.real(1, 2), list.is_f32 ? 22 : 28);
      System system{{}, 1, {{{9, -9 * lean, 0}, {lean * length, length, 0}, {1, 0, 7}}}, kAllAxes};
      for (const double along : {0.0, 0.2, 0.4, 0.5}) {
        for (const Triple& step : scattered(25, 1, kCube, random, -2, 2).positions) {
          const Triple centre = combined(system.box, {0.5, along, 0.5});
          system.positions.push_back({centre[0] + step[0], centre[1] + step[1], centre[2] + step[2]});
        }
      }
      list.check(system);
    }
  }
}

TEST_CASE("neighbor_list loses no precision near the origin of a wide box") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true")) {
    System system = list.fitted(scattered(200, 0.4, kCube, random, -1, 1));
    system.box = diagonal(1e7, 1e7, 1e7);
    std::vector<ListEntry> expected;
    system.periodic_axes = 0;
    const ListReference open(system, list.is_f32, false);
    for (std::int32_t point = 0; point < 200; ++point)
      std::ranges::copy(open.demands(point), std::back_inserter(expected));
    system.periodic_axes = kAllAxes;
    CHECK((list.sorted_entries(list.fitted(system)) == expected));
  }
}

TEST_CASE("neighbor_list marks all offsets for a box or a point that is out of range") {
  Random random = seeded();
  for (const ListKernel& list : ListKernel::every("periodic=true")) {
    const System sound = scattered(70, 0.2, kCube, random);
    const Box boxes[] = {{},
                         diagonal(1, 0, 1),
                         diagonal(kNan, 1, 1),
                         diagonal(1, kInfinity, 1),
                         diagonal(1e200, 1, 1),
                         {{{0.1, 0.2, 0.3}, {0.3, 0.6, 0.9}, {0, 0, 1}}},
                         {{{1, 0, 0}, {1, 1e-7, 0}, {0, 0, 1}}}};
    for (const Box& box : boxes) check_fails(list, {sound.positions, 0.2, box, random.chance(0.5) ? kAllAxes : 0});
    check_fails(list, {{}, 1, {}, kAllAxes});
    check_fails(list, {sound.positions, 0.2, diagonal(1, 0, 1), 0b101});

    const double most_edges = list.dims == 3 ? 18 : 125;
    if (!on_emulator() && list.is_half) list.check({{{}}, most_edges, kCube, kAllAxes});
    check_fails(list, {{{}}, most_edges + 1, kCube, kAllAxes});
    check_fails(list, {sound.positions, 1, diagonal(1, 1e-30, 1), kAllAxes});

    for (const double distance : {0x1.1p28, -1e30}) {
      System system = sound;
      system.positions[random.integer(0, 69)][1] = distance;
      check_fails(list, system);
    }
    check_fails(list, {{{1e20, -1e20, 0}}, 0.2, {{{1, 1, 0}, {0, 1, 0}, {0, 0, 1}}}, 1});
  }
}

TEST_CASE("neighbor_list refuses a bad radius, and an axis that it lacks") {
  for (const ListKernel& list : ListKernel::every()) {
    for (const double radius : {-1.0, double{kNan}, double{kInfinity}, list.is_f32 ? 0x1p64 : 0x1p512}) {
      list.check_refuses({{{}}, radius});
    }
    if (list.is_periodic) list.check_refuses({{{}}, 1, kCube, 1u << list.dims});
  }
}

TEST_CASE("neighbor_list matches the reference on real points" * real_data()) {
  for (const DataFile& file : data_files("points")) {
    CAPTURE(file.name);
    const Points points = read_points(file.path);
    const double extent = 1 / geometry_around(points, 1).inv_cell_size;
    System system{{}, extent / 2000, {{{extent / 2, 0, 0}, {extent / 9, extent / 3, 0}, {0, 0, extent}}}, kAllAxes};
    for (std::uint32_t i = 0; i < points.count(); ++i) system.positions.push_back({points.x[i], points.y[i], 0});
    system.positions.resize(std::min<std::size_t>(system.positions.size(), on_emulator() ? 5000 : 100000));
    for (const ListKernel& list : ListKernel::every("dims=2,pairs=half")) list.check(system);
  }
}

// The entries pass 2^32.
TEST_CASE("neighbor_list handles more than 2^32 entries" * large()) {
  constexpr std::uint32_t kCount = 66000;
  constexpr std::uint64_t kTotal = std::uint64_t{kCount} * (kCount - 1);
  HugeArray<std::int32_t> neighbors(kTotal);
  std::vector<std::int64_t> offsets(kCount + 1);
  const std::vector<float> positions(3 * kCount, 0.5f);
  Kernel::family("spatial.neighbor_list")(out(offsets), neighbors, in(positions), kCount, kTotal, 1.0f);
  CHECK(offsets.back() == kTotal);
  Ints last = neighbors.read(kTotal - (kCount - 1), kCount - 1), expected(kCount - 1);
  std::ranges::sort(last);
  std::iota(expected.begin(), expected.end(), 0);
  check_same(last, expected);
}

}  // namespace
}  // namespace accy::conformance
