#include <algorithm>

#include "conformance.hpp"
#include "reference.hpp"

namespace accy::conformance::normal {
namespace {

using std::uint32_t;
using std::uint64_t;
using Floats = std::vector<float>;

Kernel normal_kernel() { return Kernel::family("random.threefry", "distribution=normal"); }

Floats normals(const Kernel& kernel, uint64_t count, uint64_t seed, uint64_t offset) {
  Floats elements(count);
  kernel(out(elements), count, seed, offset);
  return elements;
}

Floats checked_normals(const Kernel& kernel, uint64_t count, uint64_t seed, uint64_t offset) {
  Floats elements = normals(kernel, count, seed, offset);
  for (uint64_t i = 0; i < count; ++i) {
    const SerialNormal expected(seed, offset + i);
    if (!expected.admits(elements[i])) report_mismatch(i, elements[i], expected.value(), Place::here());
  }
  return elements;
}

// The cipher run backwards.
uint64_t counter_of(WordPair block, WordPair key) {
  const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const uint32_t schedule[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  auto [a, b] = block;
  for (int done = 20; done >= 1; --done) {
    if (done % 4 == 0) {
      a -= schedule[done / 4 % 3];
      b -= schedule[(done / 4 + 1) % 3] + done / 4;
    }
    b = std::rotr(b ^ a, rotations[(done - 1) % 8]);
    a -= b;
  }
  return uint64_t{b - key[1]} << 32 | (a - key[0]);
}

// The two normals of a block with these words, from the first seed whose stream has one.
Floats pair_from(const Kernel& kernel, WordPair block) {
  uint64_t seed = 0;
  while (counter_of(block, halves(seed)) >> 63 != 0) ++seed;
  return checked_normals(kernel, 2, seed, 2 * counter_of(block, halves(seed)));
}

double chance_beyond(double bound) { return std::erfc(bound / std::numbers::sqrt2); }

void check_frequency(double found, double trials, double chance) {
  CHECK(std::fabs(found - trials * chance) <= 5 * std::sqrt(trials * chance * (1 - chance)) + 1);
}

TEST_CASE("normals: every size, alignment and parity of the offset") {
  Random random = seeded();
  const Kernel kernel = normal_kernel();
  for (const uint32_t count : boundary_sizes({4, 96, 128, 256, 1024}, 5000)) {
    checked_normals(kernel.shifted(random.integer(0, 3)), count, random.bits(), random.bits());
  }
}

TEST_CASE("normals: any split gives the same bits, also where the counter carries and the stream wraps") {
  Random random = seeded();
  const Kernel kernel = normal_kernel();
  for (const uint64_t offset : {random.bits(), (uint64_t{1} << 33) - 1501, uint64_t{0} - 1500}) {
    const uint64_t seed = random.bits();
    Floats joined;
    while (joined.size() < 4000) {
      const Floats part = normals(kernel.shifted(1), random.integer(0, 500), seed, offset + joined.size());
      joined.insert(joined.end(), part.begin(), part.end());
    }
    check_same(joined, checked_normals(kernel, joined.size(), seed, offset));
  }
}

// Every run meets this one checksum, so the devices and CPU levels agree with each other. Another checksum is another
// version of the family.
TEST_CASE("normals: the bits are the same on every device") {
  constexpr uint64_t kChecked = 200000;
  const Kernel kernel = normal_kernel();
  // A GPU has a second kernel for large jobs.
  for (const uint64_t count : {kChecked, kChecked + uint64_t{device().sm_count} * 4096 * 4}) {
    const Floats elements = checked_normals(kernel, count, 2027, 1);
    uint64_t checksum = 0;
    for (uint64_t i = 0; i < kChecked; ++i) checksum = Random(checksum + std::bit_cast<uint32_t>(elements[i])).bits();
    CHECK(checksum == 3776080646934893173);
  }
}

TEST_CASE("normals: the extreme words give finite numbers") {
  const Kernel kernel = normal_kernel();
  const uint32_t words[] = {0, 1, 0x007FFFFF, 0x00800000, 0x5A827999, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
  for (const uint32_t first : words) {
    for (const uint32_t second : words) pair_from(kernel, {first, second});
  }
  CHECK(pair_from(kernel, {0, 0})[0] > 8.7);
  CHECK(pair_from(kernel, {0xFFFFFFFF, 0xFFFFFFFF})[0] < -8.7);
}

TEST_CASE("normals: frequencies and moments are those of independent normals") {
  const Floats elements = normals(normal_kernel(), on_emulator() ? 1 << 18 : 1 << 22, seeded().bits(), 0);
  const auto count = static_cast<double>(elements.size());
  for (const double bound : {0.001, 0.1, 0.5, 1.0, 2.0, 3.0, 4.0, 4.5}) {
    CAPTURE(bound);
    for (const double side : {-1, 1}) {
      const auto beyond = std::ranges::count_if(elements, [&](float element) { return side * element > bound; });
      check_frequency(static_cast<double>(beyond), count, chance_beyond(bound) / 2);
    }
  }
  // Each has mean 0 and variance 1. The last two pair the halves of a block.
  using Statistic = double (*)(double, double);
  for (const Statistic statistic : std::initializer_list<Statistic>{
           [](double x, double) { return x; }, [](double, double y) { return y; },
           [](double x, double y) { return (x * x + y * y - 2) / 2; }, [](double x, double y) { return x * y; },
           [](double x, double y) { return (x * x - 1) * (y * y - 1) / 2; }}) {
    double sum = 0;
    for (std::size_t i = 0; i < elements.size(); i += 2) sum += statistic(elements[i], elements[i + 1]);
    CHECK(std::fabs(sum) < 5 * std::sqrt(count / 2));
  }
}

// Only a first word of 0 or -1 reaches beyond 6.56, so sampling those two measures the chance among all 2^32.
TEST_CASE("normals: the far tails have the right weight") {
  constexpr int kBlocks = 3000;
  Random random = seeded();
  const Kernel kernel = normal_kernel();
  Floats elements;
  for (int i = 0; i < kBlocks; ++i) {
    const Floats pair = pair_from(kernel, {i % 2 == 0 ? 0 : ~0u, static_cast<uint32_t>(random.bits())});
    elements.push_back(std::max(std::fabs(pair[0]), std::fabs(pair[1])));
  }
  for (const double bound : {6.6, 6.8, 7.0}) {
    const auto beyond = std::ranges::count_if(elements, [&](float element) { return element > bound; });
    check_frequency(static_cast<double>(beyond), kBlocks, 2 * chance_beyond(bound) * 0x1p31);
  }
}

}  // namespace
}  // namespace accy::conformance::normal
