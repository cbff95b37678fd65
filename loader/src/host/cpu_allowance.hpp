// How much of the machine's processors this thread may use.
#pragma once

#include <sched.h>

#include <cstdint>
#include <string>

namespace accy::loader {

struct CpuAllowance {
  cpu_set_t affinity{};
  uint32_t processors = 1;   // how many threads can be kept busy
  bool under_quota = false;  // whether a control group's quota allows less than the affinity does
};

// The tightest quota of the thread's control group and of those above it, in processors; infinite if there is none.
// `proc` is the folder that has the thread's `cgroup` and `mountinfo`.
double cpu_quota(const std::string& proc = "/proc/thread-self");

CpuAllowance cpu_allowance(double quota = cpu_quota());

}  // namespace accy::loader
