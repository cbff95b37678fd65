// Lowered kernels as the C++ tables of emulator/program.hpp, which the interpreter runs.
#pragma once

#include "lower/program.hpp"

namespace accy::generator::lower {

// Defines `module`, and each variable as `variable_N`. Call it when all the kernels have been lowered.
std::string module_tables(const Program& program, int compute_capability);

// Defines `kernel`. It belongs in a namespace of its own.
std::string kernel_tables(const Kernel& kernel);

}  // namespace accy::generator::lower
