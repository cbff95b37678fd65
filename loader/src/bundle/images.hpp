// Which of an entry's images a device runs.
#pragma once

#include <accy/format/architecture.hpp>

#include "bundle/bundle.hpp"

namespace accy::loader {

inline constexpr int kNoImage = -1;

// The cubin or the PTX of a fatbin that the driver picks for a GPU. It is empty if none runs there.
std::string_view code_for_gpu(const schema::Image& fatbin, uint32_t gpu);

// The oldest driver that loads a fatbin on that GPU, as cuDriverGetVersion counts.
int oldest_driver(const schema::Image& fatbin, uint32_t gpu);

// An entry's image sets are built for the same architectures, so the first tells whether it has code for a device.
int choose_image(const accy_entry& entry, const accy_device_info& device, uint32_t set = 0);

// The device as the entry's program sees it. A GPU's compute capability becomes that of the code that will run, which
// is what __CUDA_ARCH__ was.
accy_device_info facts_for(const accy_entry& entry, accy_device_info device);

// Whether the code that the device runs of this entry holds the steps that are for these architectures.
bool has_code_for(const schema::ArchitectureSlot& wanted, const accy_entry& entry, const accy_device_info& device);

// Fails with what the entry has, and what to build.
uint32_t required_image(const accy_entry& entry, const accy_device_info& device, uint32_t set = 0);

}  // namespace accy::loader
