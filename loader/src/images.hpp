// Which of an entry's images a device runs.
#pragma once

#include "bundle.hpp"

namespace accy::loader {

struct Architecture {
  uint32_t capability = 0;  // 0 if the name is not an architecture
  bool ptx = false;
  char suffix = '\0';
};

Architecture parse_architecture(const char* name);

inline constexpr int kNoImage = -1;

int choose_image(const accy_entry& entry, const accy_device_info& device);

// Fails with what the entry has, and what to build.
uint32_t required_image(const accy_entry& entry, const accy_device_info& device);

}  // namespace accy::loader
