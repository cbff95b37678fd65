// A GPU, through the driver API.
#pragma once

#include "launch/device.hpp"

namespace accy::loader {

// Describes the GPU, but makes no context until the device is started.
Reference<accy_device> open_cuda(int ordinal);

}  // namespace accy::loader
