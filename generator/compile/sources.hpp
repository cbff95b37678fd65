// Which of a module's sources holds each kernel. A template must be instantiated where its definition is seen, so each
// source is compiled with its own uses. The choice goes by the text, and the compiler then checks it.
#pragma once

#include "compile/cuda_tools.hpp"

namespace accy::generator {

// A module for each source, in order.
std::vector<Module> split_by_source(const Module& module, const CudaTools& tools, const std::string& version);

}  // namespace accy::generator
