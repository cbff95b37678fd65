#pragma once

#include "compile/cuda_tools.hpp"
#include "compile/work.hpp"

namespace accy::generator {

// The line information of host code starts the names of the toolkit's headers with this.
inline constexpr std::string_view kToolkitFile = "toolkit/";

// Makes fatbins, and the PTX that host devices run.
class CudaBackend {
 public:
  // With `debug`, code has line information with real paths.
  CudaBackend(CudaTools tools, bool debug) : tools_(std::move(tools)), debug_(debug) {}

  // Of CUDA source, with line information.
  ModulePtx emulated_ptx(const Module& module, const Architecture& architecture) const;

  // Each architecture gets the uses that are for it. Nothing if the module has ready code for none of them.
  std::optional<Work> fatbin(const Module& module, const std::vector<Architecture>& architectures) const;

  const CudaTools& tools() const { return tools_; }

 private:
  struct Slice;

  ModulePtx linked_ptx(const Module& module, const std::string& version, bool is_for_host) const;
  void compile(const Module& module, const std::string& version, Slice& slice) const;
  void assemble(const Module& module, const std::string& version, Slice& slice) const;

  CudaTools tools_;
  bool debug_;
};

}  // namespace accy::generator
