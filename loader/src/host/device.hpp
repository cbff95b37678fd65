// The two devices that run shared objects: `cpu` and `emulator`.
#pragma once

#include "launch/device.hpp"

namespace accy::loader {

Reference<accy_device> open_host(accy_device_kind kind, const accy_device_options& options);

}  // namespace accy::loader
