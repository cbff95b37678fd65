#pragma once

#include <accy/accy.hpp>
#include <string>
#include <vector>

namespace accy::generator {

// Says on standard error what "auto" chose.
Device open_device(const std::string& name, const Bundle& bundle);

// A device that need not be at hand.
struct DeviceDescription {
  std::string name;         // sm_XY, cpu or emulator
  uint32_t sm_count = 0;    // 0 for the default
  std::string fingerprint;  // empty for the default
};

class DescribedDevice {
 public:
  // Holds on to `description`. A GPU has an H100's 132 multiprocessors by default, and no tuning record names it.
  explicit DescribedDevice(const DeviceDescription& description);

  const accy_device_info& info() const { return info_; }

 private:
  Device host_;
  accy_device_info info_;
};

// "sm_75" to the newest, and one that only PTX can serve.
std::vector<std::string> gpu_names();

}  // namespace accy::generator
