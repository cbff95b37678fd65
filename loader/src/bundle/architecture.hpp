// The GPU architectures that a fatbin holds, and which of them a GPU runs.
#pragma once

#include "bundle/metadata.hpp"

namespace accy::loader {

struct Architecture {
  uint32_t capability = 0;  // 0 if the name is not an architecture
  bool ptx = false;
  char suffix = '\0';

  bool operator==(const Architecture&) const = default;
};

Architecture parse_architecture(const char* name);

// The cubin or the PTX of a fatbin that the driver picks for a GPU. Its capability is 0 if none runs there.
Architecture code_for_gpu(const schema::Image& fatbin, uint32_t gpu);

// The oldest driver that loads a fatbin on that GPU, as cuDriverGetVersion counts.
int oldest_driver(const schema::Image& fatbin, uint32_t gpu);

}  // namespace accy::loader
