// Limits on time, for a machine where there is little. scripts/gpu-check-run reads what they print.
#pragma once

namespace accy::conformance {

// Reads ACCY_TEST_SECONDS and ACCY_TEST_LAUNCH_SECONDS. Call it first, since the run's time counts from here.
void start_clock();

// Spans one launch, and counts it. Once ACCY_TEST_SECONDS have passed it ends the program instead, with status 0 unless
// a check has failed. A launch that takes over ACCY_TEST_LAUNCH_SECONDS ends it as hung.
class TimedLaunch {
 public:
  TimedLaunch();
  TimedLaunch(const TimedLaunch&) = delete;
  ~TimedLaunch();
};

}  // namespace accy::conformance
