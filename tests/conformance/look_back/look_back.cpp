#include "conformance.hpp"

namespace accy::conformance {
namespace {

// Only a GPU runs enough blocks at once for this to arise by itself.
TEST_CASE("radix_pairs: look-back passes any number of tiles that know only their count") {
  constexpr std::uint32_t kTiles = 70, kBuckets = 256;
  Random random = seeded();
  std::vector<std::uint32_t> states(kTiles * kBuckets), expected(kTiles), targets(kTiles);
  for (std::uint32_t tile = 0, end = 0; tile < kTiles; ++tile) {
    const auto count = static_cast<std::uint32_t>(random.integer(0, 3));
    expected[tile] = end;
    end += count;
    states[tile * kBuckets] = tile == 0 || tile == 37 ? 0x80000000 | end : count + 1;
  }
  Kernel::family("test.sort_look_back")(out(targets), in(states), kTiles);
  check_same(targets, expected);
}

}  // namespace
}  // namespace accy::conformance
