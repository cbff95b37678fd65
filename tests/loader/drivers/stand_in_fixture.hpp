// The fixture of test cases that run on the stand-in driver.
#pragma once

#include <cuda.h>

#include "fixture.hpp"
#include "stand_in.hpp"

namespace accy::test {

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Every case must leave the driver as it found it, and never misuse it.
class StandIn {
 public:
  StandIn() { reset(); }
  ~StandIn() { check_clean(); }

  void reset() {
    driver = {};
    driver.kernels = {{"first", {{8, 8, 4, 4}}}, {"second", {{8, 4}}}};
    driver.variable_sizes["variable"] = 8;
  }

  void check_clean() {
    for (const std::string& violation : driver.violations) FAIL_CHECK(violation);
    for (const stand_in::Gpu& gpu : driver.gpus) CHECK(gpu.references == 0);
    CHECK(driver.modules.size() + driver.allocations.size() + driver.events.size() == 0);
    CHECK(stand_in::context_stack().empty());
    CHECK(stand_in::capture_mode() == CU_STREAM_CAPTURE_MODE_GLOBAL);
  }

  Kernel load_pipeline() {
    driver.kernels["first"].parameter_sizes = {8, 8, 8};
    return load(pipeline(), Device("cuda"));
  }

  void refuses(accy_status status, const char* phrase, const std::function<void()>& launch) {
    const size_t before = driver.queued;
    check_fails(status, {phrase}, launch);
    CHECK(driver.queued == before);
  }

  stand_in::Driver& driver = stand_in::driver();
  std::vector<float> memory = std::vector<float>(4000);
  Span<float> y = Span(memory).subspan(0, 2000), x = Span(memory).subspan(2000, 2000);
};

}  // namespace accy::test
