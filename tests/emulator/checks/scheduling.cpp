// Which threads run, in what order, and how a launch ends early.
#include <algorithm>
#include <future>

#include "launch.hpp"

namespace accy::checks {
namespace {

TEST_CASE("every thread of a three-dimensional grid runs once") {
  check_gives({.kernel = "number_threads", .blocks = 2, .threads = 5, .depth = 3}, Values(2 * 9 * 5 * 9, 1));
  check_gives({.kernel = "number_threads", .blocks = 0, .elements = 1}, {0});
}

TEST_CASE("a seed shuffles blocks and warps, the same way each time") {
  const Launch launch{.kernel = "take_ticket", .blocks = 8, .threads = 128, .elements = 1025};
  const Values in_order = tabulate(1025, [](int i) { return i; });
  CHECK(run(launch, {}).output == in_order);
  const Values shuffled = run(launch, {.seed = 1}).output;
  CHECK(run(launch, {.seed = 1}).output == shuffled);
  CHECK(run(launch, {.seed = 2}).output != shuffled);
  CHECK_FALSE(std::ranges::is_sorted(tabulate(8, [&](int block) { return shuffled[block * 128]; })));
  CHECK(tabulate(32, [&](int warp) { return shuffled[warp * 32] % 128; }) !=
        tabulate(32, [](int warp) { return warp * 32 % 128; }));
}

TEST_CASE("atomics lose nothing between workers") {
  const Launch launch{.kernel = "take_ticket", .blocks = 500, .threads = 100, .elements = 50001};
  for (const char* device : {"emulator", "cpu"}) {
    Values tickets = run(launch, {.device = device, .workers = 3}).output;
    std::ranges::sort(tickets);
    CHECK(tickets == tabulate(50001, [](int i) { return i; }));
  }
}

const Launch kChain{.kernel = "chain", .blocks = 5, .threads = 40};

TEST_CASE("a polling loop lets other lanes, warps and blocks run") {
  check_gives(kChain, tabulate(200, [](int i) { return 200 - i; }));
}

TEST_CASE("polling ends when another block faults") {
  check_fault(kChain, 2, {at("broken_chain"), "(4, 0, 0)", "trap"});
}

TEST_CASE("endless polling is reported") {
  // Each takes seconds.
  std::future<Outcome> absent_block = std::async(
      std::launch::async, [] { return run({.kernel = "sync_grid", .blocks = 4, .cooperative = true}, {}, 1); });
  check_mentions(run(kChain, {.workers = 2}, 1).fault, {at("poll"), "this loop has waited for seconds"});
  check_mentions(absent_block.get().fault, {at("grid_barrier"), "this loop has waited for seconds"});
}

TEST_CASE("traps and assertions name their line, block and thread, on both devices") {
  const Launch launch{.kernel = "give_up", .threads = 16, .depth = 2};
  const std::string thread = "(0, 1, 0), thread (5, 1, 0): ";
  const Words trap{at("trap") + thread + "trap"};
  const Words assertion{at("assert") + thread + "assertion failed: !chosen || mistake != 2"};
  check_gives(launch, Values(256));
  check_fault(launch, 1, trap);
  check_fault(launch, 2, assertion);
  check_mentions(run(launch, {"cpu"}, 1).fault, trap);
  check_mentions(run(launch, {"cpu"}, 2).fault, assertion);
}

TEST_CASE("endless recursion is a fault") {
  const Launch launch{.kernel = "recurse", .threads = 1};
  check_gives(launch, {10});
  check_fault(launch, 1, {at("descend"), "overflow the thread's stack"});
  check_mentions(run(launch, {"cpu"}, 1).fault, {"overflow the thread's stack"});
}

TEST_CASE("a launch keeps to __launch_bounds__, and to the limit of shared memory") {
  check_gives({.kernel = "bounded", .threads = 64}, Values(64, 1));
  for (const char* device : {"emulator", "cpu"}) {
    check_mentions(run({.kernel = "bounded", .threads = 65}, {device}).fault,
                   {"65 threads", "__launch_bounds__ allow 64"});
    check_mentions(run({.kernel = "reverse", .shared_bytes = 227 << 10}, {device}).fault, {"4096 bytes of static"});
  }
}

}  // namespace
}  // namespace accy::checks
