#pragma once

#include <future>

#include "compile/unit.hpp"
#include "compile/work.hpp"
#include "toolchain/runner.hpp"
#include "toolchain/toolchain.hpp"

namespace accy::generator {

// Makes fatbins, and the PTX that host devices run.
class CudaBackend {
 public:
  // `host_compiler` is for nvcc, and may be empty.
  CudaBackend(CudaToolkit toolkit, const std::string& host_compiler, const Architectures& architectures,
              const Architecture& emulated, Runner& runner);

  struct Ptx {
    std::unique_ptr<const ptx::Module> module;
    std::vector<std::string> symbols;  // of the uses, in their order
    std::set<std::string_view> toolkit_files;
    schema::ToolT tool;
  };
  // With line information.
  Ptx emulated_ptx(const Module& module, const Architecture& architecture) const;

  const fs::path& include_folder() const { return toolkit_.include_folder; }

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

  enum class Product { Code, Ptx, Probe };

  Compiled compile(const Unit& unit, const std::string& version, Product product) const;
  // An image with debug information.
  std::string probe(Unit unit, const Architecture& architecture) const;
  Compiled compile_with_nvrtc(Unit unit, const std::string& version, Product product) const;
  Compiled compile_with_nvcc(const Unit& unit, const std::string& version, Product product) const;
  Job nvcc_job(const Unit& unit, const std::string& architecture, std::vector<std::string> arguments) const;
  std::map<std::string, Symbol> symbols_of(const Module& module, const ByVersion& by_version) const;
  Image join_images(const Unit& unit, ByVersion& by_version, std::vector<schema::ToolT>& tools) const;

  CudaToolkit toolkit_;
  std::shared_future<Nvcc> nvcc_;            // found at first use, since NVRTC needs no host compiler
  std::vector<Architecture> architectures_;  // of the GPUs
  std::vector<Architecture> probed_;         // those, or else the emulated one
  Runner& runner_;
};

}  // namespace accy::generator
