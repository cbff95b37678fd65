// What emulated code does to the program around it.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <future>

#include "launch.hpp"

namespace accy::checks {
namespace {

bool reverses(const char* device) {
  const Outcome outcome = run({.kernel = "reverse", .threads = 100}, {.device = device, .workers = 2});
  return outcome.fault.empty() && outcome.output == tabulate(100, [](int i) { return i + 1; });
}

template <typename Body>
bool succeeds_in_child(Body body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_CASE("launches work after a fork") {
  for (const char* device : {"emulator", "cpu"}) {
    const auto counts = [=] {
      return run({.kernel = "number_threads", .blocks = 8}, {.device = device, .workers = 2}).output == Values(256, 1);
    };
    CHECK(counts());
    CHECK(succeeds_in_child(counts));
  }
}

TEST_CASE("several threads launch at once, and each gets only its own faults") {
  const auto launch_often = [](const char* device) {
    int right = 0;
    for (int i = 0; i < 20; ++i) {
      const Launch trapping{.kernel = "give_up", .depth = 2};
      right += reverses(device) && run(trapping, {.device = device, .workers = 2}, 1).fault.ends_with("trap");
    }
    return right;
  };
  std::vector<std::future<int>> threads;
  for (const char* device : {"emulator", "emulator", "cpu", "cpu"})
    threads.push_back(std::async(std::launch::async, launch_often, device));
  for (std::future<int>& thread : threads) CHECK(thread.get() == 20);
}

TEST_CASE("printf goes to standard output") {
  const generator::Folder folder;
  for (const char* device : {"emulator", "cpu"}) {
    CHECK(succeeds_in_child([&] {
      return std::freopen((folder / device).c_str(), "w", stdout) != nullptr &&
             run({.kernel = "greet", .threads = 2}, {device}).fault.empty() && std::fflush(stdout) == 0;
    }));
    CHECK(folder.read(device) == "lane 0  0.00 10000000000 a%\nlane 1  0.50 10000000000 a%\n");
  }
}

}  // namespace
}  // namespace accy::checks
