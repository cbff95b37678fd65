// Accesses that the emulator refuses, and their correct twins.
#include "launch.hpp"

namespace accy::checks {
namespace {

TEST_CASE("an access stays inside its own buffer") {
  const Launch launch{"outside_buffer"};
  check_gives(launch, tabulate(32, [](int i) { return i; }));
  check_fault(launch, -1, {at("read_buffer"), "thread (0, 0, 0): a read of 4 bytes at byte -4 is outside", "'x'"});
  check_fault(launch, 1,
              {at("write_buffer"), "thread (31, 0, 0): a write of 4 bytes at byte 128", "'y', which has 128"});
  check_fault(launch, 1 << 28, {at("write_buffer"), "is outside the buffer 'y'"});
}

TEST_CASE("an access stays inside its own shared array, variable or local memory") {
  const Launch launch{.kernel = "outside_array", .shared_bytes = 128};
  check_gives(launch, Values(32, 4));
  check_fault(launch, 1, {at("static_shared"), "at byte 128 is outside", "first"});
  check_fault(launch, 2, {at("before_shared"), "at byte -4 is outside", "second"});
  check_fault(launch, 3, {at("dynamic_shared"), "at byte 128 is outside", "which has 128"});
  check_fault(launch, 4, {at("variable"), "at byte 16 is outside", "table"});
  check_fault(launch, 5, {at("local"), "is outside local memory"});
  check_fault({.kernel = "outside_array", .shared_bytes = 127}, 0, {at("dynamic_shared"), "which has 127"});
}

TEST_CASE("an access is aligned to its size") {
  const Launch launch{.kernel = "misaligned", .threads = 1, .elements = 8};
  check_gives(launch, {4, 0, 0, 0, 0, 0, 0, 0});
  check_fault(launch, 1, {at("vector"), "a read of 16 bytes at byte 4", "misaligned"});
  check_fault(launch, 2, {at("atomic"), "an atomic update of 8 bytes", "misaligned"});
  check_fault(launch, 3, {at("shared_pair"), "a write of 8 bytes", "misaligned"});
}

TEST_CASE("an input is not written") {
  const Launch launch{.kernel = "write_input", .threads = 1};
  check_gives(launch, {6});
  check_fault(launch, 1, {at("store_input"), "'x', which is read-only"});
  check_fault(launch, 2, {at("update_input"), "'x', which is read-only"});
}

TEST_CASE("barriers order shared memory, for any size of block") {
  for (const unsigned threads : {1, 31, 33, 100, 1024})
    check_gives({.kernel = "reverse", .threads = threads}, tabulate(threads, [](int i) { return i + 1; }));
}

TEST_CASE("a race in shared memory names both accesses") {
  const Launch launch{.kernel = "reverse", .threads = 64};
  check_fault(launch, 1, {line("first_write"), line("first_read"), "staged", "races", "a barrier is missing"});
  check_fault(launch, 2, {line("first_read"), line("second_write"), "races", "a barrier is missing"});
  check_gives({"rotate_in_warp"}, tabulate(32, [](int i) { return (i + 1) % 32; }));
  check_fault({"rotate_in_warp"}, 1, {at("lane_read"), line("lane_write"), "or a __syncwarp"});
  check_gives({.kernel = "one_word", .threads = 64}, Values(64, 7 + 64));
  check_fault({"one_word"}, 1, {at("one_word"), "races with a write"});
}

TEST_CASE("the textbook volatile warp reduction gives the sum") {
  check_gives({.kernel = "volatile_sum", .threads = 64}, tabulate(64, [](int i) { return i == 0 ? 63 * 32 : 0; }));
}

TEST_CASE("unwritten shared memory has no effect") {
  const Launch launch{.kernel = "unwritten", .blocks = 2};
  const std::string cause = "read from unwritten shared memory at " + line("unwritten");
  check_gives(launch, tabulate(64, [](int i) { return 31 - i % 32; }));
  check_fault(launch, 1, {at("stored"), "(1, 0, 0), thread (0, 0, 0)", cause, "reaches memory"});
  check_fault(launch, 2, {at("indexed"), cause, "is used as an address"});
  check_fault(launch, 3, {at("tested"), cause, "decides a branch"});
}

TEST_CASE("a cluster's blocks share memory only between barriers") {
  const Launch launch{.kernel = "read_neighbour", .blocks = 4, .threads = 1, .cluster_blocks = 2};
  check_gives(launch, {11, 10, 13, 12});
  check_fault(launch, 1, {line("neighbour"), "unwritten shared memory"});
  check_fault(launch, 2, {at("neighbour"), "a block that has ended"});
}

TEST_CASE("an overlapping step waits before it touches what the previous kernel writes") {
  const Launch launch{"overlapping"};
  check_gives(launch, tabulate(32, [](int i) { return 5 + i; }));
  check_fault(launch, 1, {at("early_read"), "a read of 4 bytes in the buffer 'y' comes before this `overlap` step"});
  check_fault(launch, 2, {at("early_write"), "a write of 4 bytes in the buffer 'y' comes before"});
}

TEST_CASE("memory from malloc has bounds, and is freed by its own address") {
  check_gives({"use_heap"}, tabulate(32, [](int i) { return i; }));
  check_fault({"use_heap"}, 1, {at("heap_write"), "at byte 16 is outside the memory from malloc, which has 16"});
  check_fault({"use_heap"}, 2, {at("heap_free"), "malloc did not give"});
}

TEST_CASE("doubles that pass through float keep their rounding") {
  for (const char* device : {"emulator", "cpu"}) {
    const Values words = run({.kernel = "round_pair", .threads = 1, .elements = 6}, {device}).output;
    // A float has none of a double's lowest 29 bits.
    for (const int low_word : {0, 2}) CHECK(words.at(low_word) % (1 << 29) == 0);
    CHECK(words.at(1) != 0);
  }
}

TEST_CASE("a struct's unwritten padding may be copied") {
  const Outcome outcome = run({.kernel = "copy_padding", .elements = 4 * 32}, {});
  REQUIRE(outcome.fault == "");
  for (int i = 0; i < 32; ++i) CHECK(outcome.output[4 * i] == (i ^ 1));
}

}  // namespace
}  // namespace accy::checks
