#pragma once

#include <future>

#include "compile/unit.hpp"
#include "compile/work.hpp"
#include "toolchain/runner.hpp"
#include "toolchain/toolchain.hpp"

namespace accy::generator {

// Makes fatbins.
class CudaBackend {
 public:
  // `host_compiler` is for nvcc, and may be empty.
  CudaBackend(CudaToolkit toolkit, const std::string& host_compiler, const Architectures& architectures,
              Runner& runner);

  Work fatbin(const Module& module) const;
  // Of the struct's header alone, and as the module's kernels see it.
  Layout layout_of(const Family& family, const StructType& type) const;
  Layout layout_in(const Module& module, const StructType& type) const;
  std::vector<int64_t> values_of(const Family& family, const std::vector<ConstantValue>& constants) const;

 private:
  struct Compiled {
    std::string cubin, ptx, log;
    std::vector<std::string> symbols;  // of Unit::addresses
    schema::ToolT tool;
  };
  using ByVersion = std::map<std::string, Compiled>;  // "90a" serves both sm_90a and compute_90a

  Compiled compile(const Unit& unit, const std::string& version) const;
  // An image with debug information.
  std::string probe(Unit unit, const Architecture& architecture) const;
  Compiled compile_with_nvrtc(Unit unit, const std::string& version, const Tool& nvrtc) const;
  Compiled compile_with_nvcc(const Unit& unit, const std::string& version) const;
  Job nvcc_job(const Unit& unit, const std::string& architecture, std::vector<std::string> arguments) const;
  std::map<std::string, Symbol> symbols_of(const Module& module, const ByVersion& by_version) const;
  Image join_images(const Unit& unit, ByVersion& by_version, std::vector<schema::ToolT>& tools) const;

  CudaToolkit toolkit_;
  std::shared_future<Nvcc> nvcc_;  // found at first use, since NVRTC needs no host compiler
  std::vector<Architecture> architectures_;
  Runner& runner_;
};

}  // namespace accy::generator
