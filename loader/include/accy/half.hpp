// The 16-bit floating-point types as host code stores them.
#pragma once

#include <stdint.h>

namespace accy {

struct f16 {
  uint16_t bits;
};

struct bf16 {
  uint16_t bits;
};

}  // namespace accy
