#pragma once

#include "draft/kernel.hpp"

namespace accy::generator {

// Adds the kernels of the draft's .ptx and .cubin files, which name no parameter and no pointer's type.
void add_ready_kernels(Draft& draft);

}  // namespace accy::generator
