// The device and the way of launching that the command line chose.
#pragma once

#include <accy/accy.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace accy::conformance {

enum class Mode {
  kDirect,   // on the default stream
  kGraph,    // captured, replayed on other data, then replayed on the real data
  kStreams,  // on two streams at once
  kThreads,  // from several new threads at once, none with a current context
};

struct Run {
  Bundle bundle;
  Device device;
  Mode mode = Mode::kDirect;
  bool bare = false;  // no guard zones and no poison in the workspace, which would hide faults from compute-sanitizer
  std::string latest_launch;
  std::multimap<std::size_t, std::shared_ptr<std::byte>> reused_memory;  // by size
  std::vector<std::shared_ptr<void>> streams;
};

Run& current_run();

// Whether an environment variable is set to anything but "" or "0".
bool is_set(const char* variable);
// The whole number in an environment variable, or 0 if it is not set.
std::uint64_t number_in(const char* variable);
// ACCY_TEST_SEED, or 0.
std::uint64_t test_seed();

}  // namespace accy::conformance
