// A user's project with one small family.
#pragma once

#include "run_accy.hpp"
#include "support/error.hpp"

namespace accy::generator {

inline const std::string kScaleFamily = R"yaml(family: demo.scale
summary: y = a * x + OFFSET
target: demo.scale_{threads}_{dtype}
parameters:
  dtype: {values: [f32, f64]}
  threads: {default: 256, tune: [128, 256, 512]}
arguments:
  - {name: y, out: dtype, shape: [n]}
  - {name: x, in: dtype, shape: [n]}
  - {name: n, scalar: u32, axis: n}
  - {name: a, scalar: dtype}
require:
  - threads % 32 == 0
source: scale.cu
steps:
  - kernel: scale<{dtype}, {threads}>
    grid: ["ceil_div(n, threads)"]
    block: [threads]
cpu: emulated
)yaml";

inline const std::string kScaleSource = R"(#include "../common/offset.h"
template <typename T, int Threads>
__global__ void scale(T* y, const T* x, int n, T a) {
  const int i = blockIdx.x * Threads + threadIdx.x;
  if (i < n) y[i] = a * x[i] + OFFSET;
}
)";

// A build with these options fails if it looks for the CUDA compiler.
inline const Words kWithoutToolkit{"--arch", "cpu", "--cuda-root", "nowhere"};

inline std::string with(const std::string& text, const std::string& from, const std::string& to) {
  REQUIRE_MESSAGE(text.find(from) != std::string::npos, from);
  return replace_all(text, from, to);
}

class Project : public Folder {
 public:
  // Everything lies under `root`.
  explicit Project(const fs::path& root = {}) {
    write(root / "own/scale/family.yaml", kScaleFamily);
    write(root / "own/scale/scale.cu", kScaleSource);
    write(root / "own/common/offset.h", "#define OFFSET 1\n");
    write(root / "kernels.yaml", "families: [own]\narchitectures: [emulator]\ninstances:\n  - family: demo.scale\n");
  }

  static Words build_command(const Words& more = {}) {
    Words command{"build", "kernels.yaml", "-o", "kernels.accy"};
    command.insert(command.end(), more.begin(), more.end());
    return command;
  }

  // Returns what it said.
  std::string build(const Words& more = {}) const { return succeeds(build_command(more)).errors; }
  void build_fails(const Words& parts, const Words& more = {}) const { fails(build_command(more), 1, parts); }
};

}  // namespace accy::generator
