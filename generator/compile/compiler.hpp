// The compile stage of a build. It reads the entries' code, and changes nothing.
#pragma once

#include "compile/cuda.hpp"
#include "compile/emulated.hpp"
#include "support/once.hpp"

namespace accy::generator {

// An empty string or list means that the option was not given.
struct CompileOptions {
  unsigned jobs = 0;                      // -j; 0 for one per processor
  std::string cache_dir;                  // --cache-dir
  bool no_cache = false;                  // --no-cache
  std::string cuda_root;                  // --cuda-root
  std::string host_compiler;              // --host-compiler
  std::vector<std::string> host_options;  // --host-option=X, repeatable
  std::vector<std::string> cpu_levels;    // --cpu-levels
  std::string emulate = "compute_90";     // --emulate
  bool verbose = false;                   // -v: prints each command
  bool debug = false;                     // --debug
};

// Part `index` of `count`, from 0.
struct Shard {
  size_t index = 0;
  size_t count = 1;
};

struct Compilation {
  std::vector<const EntryCode*> entries;  // those of the shard
  std::vector<Module> kernel_modules, host_modules, native_modules;
  std::vector<CompiledModule> results;  // of the modules that those entries need
};

class Compiler {
 public:
  // Finds the tools that the architectures need.
  Compiler(const CompileOptions& options, const Architectures& architectures, Problems& problems);

  // Deriving asks these, before anything else is compiled, because expressions can read a struct's size or a constant.
  Layout layout_of(const Family& family, const StructType& type);
  std::vector<int64_t> values_of(const Family& family, const std::vector<ConstantValue>& constants);
  Layout layout_in_source(const Recipe& recipe, const Use& use, const StructType& type);

  // The entries come in the order of their targets.
  Compilation compile(const std::vector<EntryCode>& entries, Shard shard);

  Runner& runner() { return runner_; }
  const CudaTools& cuda_tools() { return cuda().tools(); }

 private:
  // Each finds its tools at first use.
  const CudaBackend& cuda();
  const HostBackend& host();
  bool compiles_as_cuda(const Family& family) const;
  // An image with the debug information of a unit that includes only headers.
  std::string probe_headers(const Family& family, const std::function<Unit(Dialect)>& make_unit);
  // The GPUs that code with these restrictions is compiled for, oldest first; or else the emulated one.
  std::vector<Architecture> probed(const std::set<Restriction>& restrictions) const;
  bool wants(const Recipe& recipe, Architecture::Kind host) const;
  void check_has_code(const std::vector<EntryCode>& entries) const;
  void add_host_work(const Module& module, bool for_cpu, std::vector<Work>& work);
  void add_gpu_work(const Module& module, std::vector<Work>& work);
  // Adds a part that fails if a struct means something else to the module's kernels.
  void compare_layouts(const Module& module, Work& work);

  const CompileOptions& options_;
  bool wants_emulator_;
  bool wants_gpu_;
  Architectures architectures_;
  Architecture emulated_;
  Cache cache_;
  Runner runner_;
  std::optional<CudaBackend> cuda_;
  std::optional<HostBackend> host_;
  std::optional<EmulatorBackend> emulator_;
  Once<const StructType*, Layout> layouts_;
  Once<std::pair<const Family*, std::vector<std::string>>, std::vector<int64_t>> values_;
  Once<std::string, Layout> source_layouts_;  // by the key of a recipe, the function and the struct
};

}  // namespace accy::generator
