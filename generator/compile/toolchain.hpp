// Finds the compilers that a build needs.
#pragma once

#include "compile/runner.hpp"
#include "read/manifest.hpp"

namespace accy::generator {

struct CudaToolkit {
  // `root` may be empty, to look in CUDA_HOME, CUDA_PATH, PATH and /usr/local/cuda.
  static CudaToolkit find(const fs::path& root);

  // Adds a problem for each CUDA architecture that this toolkit lacks.
  void check(const Architectures& architectures, Problems& problems) const;

  std::string version;  // "13.0.88"
  int release = 0;      // as the driver counts: 13000
  fs::path include_folder;
  Tool nvcc, fatbinary;
  std::optional<Tool> nvrtc;  // absent if it is missing, or too old to list the headers that it reads
};

struct HostCompiler {
  // `program` may be empty, for CXX or else c++.
  static HostCompiler find(const std::string& program, const std::vector<std::string>& options);

  // The flag that links the library into an image, or where it is only to be had as a shared one, refers to that.
  std::string library_flag(const std::string& name) const;

  Tool tool;
  std::string version;
  std::string machine;  // of the code that it makes
  std::vector<std::string> options;
};

}  // namespace accy::generator
