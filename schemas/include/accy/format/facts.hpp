// What an entry's program can read of a device. The generator names the facts with this, and both sides fill them in.
#pragma once

#include <accy/accy.h>

#include <array>

#include "bundle_generated.h"

namespace accy::program {

// In the order of schema::Fact.
inline constexpr std::array kFactNames{"sm_count", "compute_capability", "max_shared_bytes", "cpu_threads", "l2_bytes"};
static_assert(kFactNames.size() == static_cast<size_t>(schema::Fact::MAX) + 1);

inline int64_t fact_value(schema::Fact fact, const accy_device_info& device) {
  switch (fact) {
    case schema::Fact::SmCount: return device.sm_count;
    case schema::Fact::ComputeCapability: return device.compute_capability;
    case schema::Fact::MaxSharedBytes: return device.max_shared_bytes;
    case schema::Fact::CpuThreads: return device.cpu_threads;
    case schema::Fact::L2Bytes: return static_cast<int64_t>(device.l2_bytes);
  }
  __builtin_unreachable();  // validation refused it
}

}  // namespace accy::program
