// Launches kernels as the loader would.
#pragma once

#include <accy/host_abi.h>
#include <doctest/doctest.h>

#include <accy/emulator.hpp>
#include <string>
#include <vector>

struct Launch {
  dim3 grid;
  dim3 block;
  dim3 cluster;
  unsigned shared_bytes = 0;
  bool cooperative = false;
  bool strict = true;
  uint64_t seed = 0;
  unsigned workers = 1;  // each is a thread of its own

  // Returns the fault, or nothing. The arguments must have the types of the parameters.
  std::string call(accy_host_function function, void* const* parameters) const;

  template <auto Kernel, typename... Arguments>
  std::string run(Arguments... arguments) const {
    void* const parameters[] = {&arguments..., nullptr};
    return call([](const accy_host_call* host) { return accy::emulator::launch<Kernel>(*host); }, parameters);
  }
};

// Seed 0 starts each block as a plain loop, and the others shuffle.
constexpr uint64_t kSeeds[] = {0, 1, 2, 3};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CHECK_RUNS(...) CHECK((__VA_ARGS__) == std::string())

// Checks that the message has the parts, in order.
void check_says(const std::string& message, std::initializer_list<const char*> parts);
