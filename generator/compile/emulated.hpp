#pragma once

#include <future>

#include "compile/host.hpp"

namespace accy::generator {

// Makes host images of CUDA source, from its PTX. Each holds the interpreter, and the kernels as tables for it.
class EmulatorBackend {
 public:
  // It emulates `architecture`, such as compute_90.
  EmulatorBackend(const HostBackend& host, Architecture architecture);

  // The image of the `emulator` device, or those of `cpu`, which also hold translations, or both.
  // `make_ptx` is given the module with only the uses that are for them.
  using PtxMaker = std::function<ModulePtx(const Module&)>;
  std::vector<Work> images(const Module& module, bool for_emulator, bool for_cpu, const PtxMaker& make_ptx);

 private:
  struct Lowered;

  Lowered lower(const Module& module, ModulePtx code) const;
  // With no level, it has no translations, and runs on any processor.
  Image image(const Module& module, const Lowered& lowered, const CpuLevel* level,
              std::vector<std::string>& remarks) const;

  const HostBackend& host_;
  Architecture architecture_;
  std::shared_future<std::string> runtime_;  // the interpreter's object, compiled at first use
  bool has_started_runtime_ = false;
};

}  // namespace accy::generator
