// The compile stage of a build: gives entries their images.
#pragma once

#include "commands/build.hpp"
#include "compile/cuda.hpp"
#include "compile/host.hpp"

namespace accy::generator {

// Part `index` of `count`, from 0.
struct Shard {
  size_t index = 0;
  size_t count = 1;
};

// An entry of the bundle, and what must be compiled for it.
struct Pending {
  Entry* entry;
  const DerivedEntry* derived;
};

class Compiler {
 public:
  // Finds the tools that the architectures need.
  Compiler(const BuildOptions& options, const Architectures& architectures, Contents& contents, Problems& problems);

  Layout layout_of(const Family& family, const StructType& type);

  // Removes the entries of other shards from the contents.
  void compile(const std::vector<Pending>& entries, Shard shard);

  Runner& runner() { return runner_; }

 private:
  const HostBackend& host();
  void check_has_code(const std::vector<Pending>& entries) const;
  Work compare_layouts(const Module& module);

  const BuildOptions& options_;
  Contents& contents_;
  bool wants_cpu_;
  bool wants_emulator_;
  Cache cache_;
  Runner runner_;
  ImageSink images_;
  std::optional<CudaBackend> cuda_;
  std::optional<HostBackend> host_;
  Once<const StructType*, Layout> layouts_;
};

}  // namespace accy::generator
