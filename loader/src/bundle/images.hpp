// Which of an entry's images a device runs.
#pragma once

#include "bundle/architecture.hpp"
#include "bundle/bundle.hpp"

namespace accy::loader {

inline constexpr int kNoImage = -1;

// An entry's image sets are built for the same architectures, so the first tells whether it has code for a device.
int choose_image(const accy_entry& entry, const accy_device_info& device, uint32_t set = 0);

// The device as the entry's program sees it. A GPU's compute capability becomes that of the code that will run, which
// is what __CUDA_ARCH__ was.
accy_device_info facts_for(const accy_entry& entry, accy_device_info device);

// Fails with what the entry has, and what to build.
uint32_t required_image(const accy_entry& entry, const accy_device_info& device, uint32_t set = 0);

}  // namespace accy::loader
