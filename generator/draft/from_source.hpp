#pragma once

#include "compile/cuda_tools.hpp"
#include "draft/kernel.hpp"

namespace accy::generator {

// Adds the __global__ functions that one of the draft's sources defines, itself or in the project's headers.
void add_source_kernels(const fs::path& source, const CudaTools& tools, Draft& draft);

}  // namespace accy::generator
