// Collectives and barriers, right and wrong.
#include "launch.hpp"

namespace accy::checks {
namespace {

TEST_CASE("a value from an inactive lane does not reach memory") {
  const Launch launch{"shuffle_from_outside"};
  check_gives(launch, tabulate(32, [](int i) { return i < 15 ? i + 2 : 0; }));
  check_fault(launch, 1, {at("shuffled"), "thread (15, 0, 0)", "inactive lane at " + line("shuffle")});
}

TEST_CASE("a warp collective that cannot complete is reported") {
  const Launch launch{.kernel = "misuse_warp", .threads = 64};
  const std::string stuck = "thread (32, 0, 0): a shuffle with mask 0xffffffff can never complete: lane 7 waits in ";
  check_gives(launch, tabulate(64, [](int i) { return i / 32 * 32; }));
  check_fault(launch, 1, {at("stuck"), stuck + "a vote", line("ballot")});
  check_fault(launch, 2, {at("stuck"), stuck + "a barrier", line("after_warp")});
  check_fault(launch, 3, {at("stuck"), stuck + "a shuffle with mask 0x000000ff"});
  check_fault(launch, 4, {at("stuck"), "thread (39, 0, 0): lane 7 is not in the mask 0x0000000f"});
}

TEST_CASE("threads meet at the same __syncthreads") {
  const Launch launch{.kernel = "two_barriers", .threads = 64};
  check_gives(launch, Values(64, 64));
  check_fault(launch, 1, {line("one_barrier"), line("other_barrier"), "this __syncthreads meets"});
}

TEST_CASE("a barrier for more threads than come is reported") {
  const Launch launch{.kernel = "counted_barrier", .threads = 64};
  check_gives(launch, Values(64, 1));
  check_fault(launch, 1, {at("counted"), "can never complete: too few threads"});
}

TEST_CASE("threads that have exited count as arrived") {
  // Of 64 threads, 21 stay in each warp.
  check_gives({.kernel = "leave_early", .threads = 64}, tabulate(64, [](int i) { return i % 3 == 0 ? 0 : 4221; }));
}

TEST_CASE("collectives with overlapping masks take turns") { check_gives({"overlapping_masks"}, Values(32, 3)); }

TEST_CASE("__activemask gives the lanes on the same branch") {
  check_gives({"active_lanes"}, tabulate(32, [](int i) { return i % 2 == 0 ? 0x55555555 : 0; }));
}

TEST_CASE("lanes that leave an inner loop wait for the rest of their warp") {
  check_gives({"retry_then_meet"}, Values(32, 3 * 32));
}

TEST_CASE("lanes that meet from different rounds of a loop get their values, or a fault") {
  CHECK(run({"meet_across_rounds"}, {}).output == tabulate(32, [](int i) { return i ^ 1; }));
  check_mentions(run({"meet_across_rounds"}, {"cpu"}).fault, {at("across_rounds"), "another round of a loop"});
}

TEST_CASE("loops that wait by atomics alone let the other threads run") {
  for (const char* device : {"emulator", "cpu"})
    CHECK(run({.kernel = "wait_by_atomics", .blocks = 3, .elements = 3}, {device}).output == Values{3, 0, 2});
}

TEST_CASE("a grid barrier needs a cooperative launch") {
  Launch launch{.kernel = "sync_grid", .blocks = 4, .threads = 40, .elements = 5};
  check_fault(launch, 0, {at("grid_barrier"), "needs `cooperative: true`"});
  launch.cooperative = true;
  check_gives(launch, {1001, 1002, 1003, 1004, 10});
  launch.blocks = 5000;
  check_fault(launch, 0, {"5000 blocks exceeds the limit"});
}

}  // namespace
}  // namespace accy::checks
