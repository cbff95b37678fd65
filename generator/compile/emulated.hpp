#pragma once

#include "compile/cuda.hpp"
#include "compile/host.hpp"

namespace accy::generator {

// Makes host images of CUDA source, from its PTX. Each holds the interpreter, and the kernels as tables for it.
class EmulatorBackend {
 public:
  // The PTX is for `architecture`, such as compute_90.
  EmulatorBackend(const CudaBackend& cuda, const HostBackend& host, Architecture architecture);

  // The image of the `emulator` device, or those of `cpu`, which also hold translations, or both.
  std::vector<Work> images(const Module& module, bool for_emulator, bool for_cpu);

 private:
  struct Lowered;

  Lowered lower(const Module& module) const;
  // With no level, it has no translations, and runs on any processor.
  Image image(const Module& module, const Lowered& lowered, const CpuLevel* level,
              std::vector<std::string>& remarks) const;

  const CudaBackend& cuda_;
  const HostBackend& host_;
  Architecture architecture_;
  std::shared_future<std::string> runtime_;  // the interpreter's object, compiled at first use
  bool has_started_runtime_ = false;
};

}  // namespace accy::generator
