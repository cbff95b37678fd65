// `accy nvrtc LIBRARY OPTION...` makes NVRTC one more compiler to run. In a process of its own it has its own working
// folder, shares no lock with other jobs, and returns its memory. It reads and writes these files, and kDependencyFile.
#pragma once

#include <string>
#include <vector>

namespace accy::generator {

// Returns the exit status.
int run_nvrtc(const std::vector<std::string>& arguments);

}  // namespace accy::generator

namespace accy::generator::nvrtc {

inline constexpr const char* kSource = "unit.cu";
inline constexpr const char* kNames = "names.txt";      // a kernel or a variable on each line
inline constexpr const char* kSymbols = "symbols.txt";  // their symbols, line for line
inline constexpr const char* kPtx = "unit.ptx";

}  // namespace accy::generator::nvrtc
