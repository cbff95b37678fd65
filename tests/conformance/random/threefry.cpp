#include <fstream>
#include <sstream>

#include "conformance.hpp"
#include "reference.hpp"

namespace accy::conformance {
namespace {

using std::uint32_t;
using std::uint64_t;
using Words = std::vector<uint32_t>;

constexpr const char* kFold = "random.threefry_fold";
constexpr const char* kStream = "random.threefry";

int rounds_of(const Kernel& kernel) { return std::stoi(kernel.parameter("rounds")); }

template <typename T>
void check_fold_as(const Kernel& kernel, uint32_t count, uint32_t samples, WordPair key) {
  const int rounds = rounds_of(kernel);
  std::vector<T> expected(count);
  for (uint32_t i = 0; i < count; ++i) expected[i] = serial_fold<T>(i, samples, key, rounds);
  std::vector<T> folded(count);
  kernel(out(folded), count, samples, key[0], key[1]);
  check_same(folded, expected);
}

void check_fold(const Kernel& kernel, uint32_t count, uint32_t samples, Random& random) {
  CAPTURE(samples);
  const auto check = kernel.parameter("dtype") == "f32" ? check_fold_as<float> : check_fold_as<std::int32_t>;
  check(kernel.shifted(random.integer(0, 3)), count, samples, halves(random.bits()));
}

template <typename T>
std::vector<T> serial_stream(uint64_t count, uint64_t seed, uint64_t offset, int rounds = 20) {
  std::vector<T> elements(count);
  for (uint64_t i = 0; i < count; ++i) elements[i] = serial_element<T>(seed, offset + i, rounds);
  return elements;
}

template <typename T = uint32_t>
std::vector<T> stream(const Kernel& kernel, uint64_t count, uint64_t seed, uint64_t offset) {
  std::vector<T> elements(count);
  kernel(out(elements), count, seed, offset);
  return elements;
}

void check_stream(const Kernel& kernel, uint64_t count, uint64_t seed, uint64_t offset) {
  CAPTURE(offset);
  const int rounds = rounds_of(kernel);
  if (kernel.parameter("dtype") == "f32") {
    check_same(stream<float>(kernel, count, seed, offset), serial_stream<float>(count, seed, offset, rounds));
  } else {
    check_same(stream(kernel, count, seed, offset), serial_stream<uint32_t>(count, seed, offset, rounds));
  }
}

Kernel default_stream() { return Kernel::target("accy.kernel.random.threefry_family_20r_256_u32"); }

TEST_CASE("threefry: the known answer for a zero key and counter") {
  check_same(stream(default_stream(), 2, 0, 0), Words{0x6b200159, 0x99ba4efe});
  std::vector<std::int32_t> folded(1);
  Kernel::target("accy.kernel.random.threefry_fold_family_20r_256_i32")(out(folded), 1u, 1u, 0u, 0u);
  CHECK(static_cast<uint32_t>(folded[0]) == (0x6b200159 ^ 0x99ba4efe));
}

// A line is: name, rounds, then counter, key and result as two hexadecimal words each.
TEST_CASE("threefry: published known answers" * real_data()) {
  int answers = 0;
  for (const DataFile& file : data_files("random")) {
    std::ifstream text(file.path);
    for (std::string line; std::getline(text, line);) {
      std::istringstream fields(line);
      std::string name;
      if (!(fields >> name) || name != "threefry2x32") continue;
      CAPTURE(line);
      int rounds = 0;
      WordPair counter{};
      WordPair key{};
      WordPair result{};
      fields >> rounds >> std::hex >> counter[0] >> counter[1] >> key[0] >> key[1] >> result[0] >> result[1];
      REQUIRE(!fields.fail());
      CHECK(serial_threefry(counter, key, rounds) == result);
      ++answers;
      // The stream has no counter with its top bit set, so for those the kernels meet only the reference.
      const auto joined = [](WordPair words) { return uint64_t{words[1]} << 32 | words[0]; };
      for (const Kernel& kernel : Kernel::every(kStream, "dtype=u32,rounds=" + std::to_string(rounds))) {
        check_stream(kernel, 64, joined(key), 2 * joined(counter));
        if (counter[1] >> 31 == 0) {
          check_same(stream(kernel, 2, joined(key), 2 * joined(counter)), Words{result[0], result[1]});
        }
      }
    }
  }
  CHECK(answers > 0);
}

TEST_CASE("threefry_fold: every number of outputs") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFold)) {
    for (const uint32_t count : boundary_sizes({32, 48, 128, 256, 1024}, 2100)) {
      check_fold(kernel, count, static_cast<uint32_t>(random.integer(1, 9)), random);
    }
  }
}

TEST_CASE("threefry_fold: many samples keep their order") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kFold, "threads=256")) {
    for (const uint32_t samples : boundary_sizes({4, 48, 128}, 400)) {
      if (samples > 0) check_fold(kernel, static_cast<uint32_t>(random.integer(1, 70)), samples, random);
    }
    check_fold(kernel, 3, 100001, random);
    check_fold(kernel, 3001, 67, random);
  }
}

TEST_CASE("threefry_fold: bad calls are refused") {
  const Kernel fold = Kernel::target("accy.kernel.random.threefry_fold_family_20r_256_f32");
  std::vector<float> folded(4);
  fold.check_refuses(ACCY_ERROR_OUT_OF_RANGE, {out(folded), 4u, 0u, 1u, 2u});
  fold.check_refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {out(folded), 5u, 1u, 1u, 2u});
}

TEST_CASE("threefry: every size, alignment and parity of the offset") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kStream, "distribution=uniform")) {
    for (const uint32_t count : boundary_sizes({4, 96, 128, 256, 1024}, 5000)) {
      check_stream(kernel.shifted(random.integer(0, 3)), count, random.bits(), random.bits());
    }
  }
}

// Enough elements for a GPU to take several vectors a thread and several tiles a warp, and for several CPU tasks.
uint64_t large_count() { return on_cpu() ? 300007 : uint64_t{device().sm_count} * 4096 * 33 + 1003; }

TEST_CASE("threefry: large jobs") {
  Random random = seeded();
  for (const Kernel& kernel : Kernel::every(kStream, "distribution=uniform,rounds=20")) {
    for (const uint64_t parity : {0, 1}) check_stream(kernel, large_count(), random.bits(), 2 * random.bits() + parity);
  }
}

TEST_CASE("threefry: the counter carries into its high half, and the stream wraps") {
  Random random = seeded();
  const Kernel kernel = default_stream();
  for (const uint64_t edge : {uint64_t{1} << 32, uint64_t{1} << 33, uint64_t{1} << 63, uint64_t{0}}) {
    for (const uint32_t before : boundary_sizes({4, 96, 128, 256}, 900)) {
      check_stream(kernel.shifted(random.integer(0, 3)), 1000, random.bits(), edge - before);
    }
  }
  for (const uint64_t before : {5119, 5120, 5121}) check_stream(kernel, large_count() / 2, random.bits(), 0 - before);
}

TEST_CASE("threefry: any split gives one stream") {
  Random random = seeded();
  const Kernel kernel = default_stream();
  const uint64_t seed = random.bits();
  const uint64_t offset = random.bits();
  Words joined;
  while (joined.size() < 5000) {
    const Words part = stream(kernel, random.integer(0, 700), seed, offset + joined.size());
    joined.insert(joined.end(), part.begin(), part.end());
  }
  check_same(joined, stream(kernel, joined.size(), seed, offset));
}

TEST_CASE("threefry: more than 2^32 elements" * large()) {
  constexpr uint64_t kCount = (uint64_t{1} << 32) + 4099;
  constexpr uint64_t kOffset = (uint64_t{3} << 31) + 1;
  HugeArray<uint32_t> elements(kCount);
  default_stream()(elements, kCount, uint64_t{7}, kOffset);
  for (const uint64_t first : {uint64_t{0}, (uint64_t{1} << 31) - 4000, kCount - 8000}) {
    check_same(elements.read(first, 8000), serial_stream<uint32_t>(8000, 7, kOffset + first));
  }
}

}  // namespace
}  // namespace accy::conformance
