#pragma once

#include "compile/ready_file.hpp"

namespace accy::generator {

// Sets the architecture, kernels and variables from the file's bytes.
void read_cubin(ReadyFile& file);

}  // namespace accy::generator
