// For gpu.cpp and peers.cu. It is light enough for nvcc, which need not see benchmark.hpp.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace accy::bench {

// Takes the status of the CUDA runtime, cuSPARSE or cuRAND: all use 0 for success.
template <typename Status>
void must(Status status, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (status != Status{}) {
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": the call failed with status " +
                             std::to_string(static_cast<int>(status)));
  }
}

}  // namespace accy::bench
