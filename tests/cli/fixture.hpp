// A working folder with this suite's bundle, and .npy files made without the code under test.
#pragma once

#include <cstring>

#include "run_accy.hpp"

namespace accy::generator {

// `shape` is as Python prints it.
std::string npy_bytes(const std::string& descr, const std::string& shape, const std::string& data,
                      bool fortran_order = false, int version = 1);

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return values.empty() ? "" : std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

// Starts with kernels.accy, built from kernels.yaml, and x.npy and y.npy of three f32 each.
class BundleFolder : public Folder {
 public:
  BundleFolder();

  // With the suite's cache. The manifest may name `families`.
  void build(const std::string& manifest, const std::string& bundle, const std::string& options = "") const;

  // These split the command line at spaces.
  ProcessResult ok(const std::string& line) const { return succeeds(split(line, ' ')); }
  void refuses(const std::string& line, int status, const Words& parts) const {
    fails(split(line, ' '), status, parts);
  }

  void write_f32(const std::string& name, const std::vector<float>& values) const;
};

}  // namespace accy::generator
