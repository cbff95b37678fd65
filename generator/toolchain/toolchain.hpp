// Finds the compilers that a build needs.
#pragma once

#include "model/manifest.hpp"
#include "toolchain/job.hpp"

namespace accy::generator {

struct HostCompiler {
  // `program` may be empty, for CXX or else c++. Either may hold a launcher and flags as well.
  static HostCompiler find(const std::string& program, const std::vector<std::string>& options);

  Tool tool;
  fs::path program;                // without any launcher
  std::vector<std::string> flags;  // that follow it in the command
  std::string version;
  std::string machine;  // of the code that it makes
  std::vector<std::string> options;
};

// nvcc with the host compiler that preprocesses for it.
struct Nvcc {
  Tool tool;
  HostCompiler host;
};

struct CudaToolkit {
  // `root` may be empty, to look in CUDA_HOME, CUDA_PATH, beside the Python package, in PATH and in /usr/local/cuda.
  static CudaToolkit find(const fs::path& root);

  // Adds a problem for each CUDA architecture that this toolkit lacks.
  void check(const Architectures& architectures, Problems& problems) const;

  // `host_compiler` may be empty, for NVCC_CCBIN, CUDAHOSTCXX, CXX or else gcc.
  Nvcc nvcc(const std::string& host_compiler) const;

  std::string version;  // "13.0.88"
  int release = 0;      // as the driver counts: 13000
  fs::path root;
  fs::path include_folder;
  fs::path nvcc_program;  // perhaps the user's wrapper
  Tool fatbinary, ptxas;
  std::optional<Tool> nvrtc;  // absent if it is missing, or too old to list the headers that it reads
};

}  // namespace accy::generator
