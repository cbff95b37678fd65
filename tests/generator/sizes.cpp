// Sizes that C++ decides: a family's constants, and a native function's workspace.
#include <accy/accy.hpp>

#include "bundle/contents.hpp"
#include "bundle/partial_program.hpp"
#include "project.hpp"

namespace accy::generator {
namespace {

class ConstantsProject : public Project {
 public:
  ConstantsProject() {
    write("own/scale/family.yaml", R"yaml(family: demo.scale
parameters: {dtype: [f32, f64]}
constants:
  tile.h: {bytes: "sizeof(Tile<{dtype}>)", rows: kRows, low: -(1ll << 40) - kRows}
arguments: [{name: y, out: dtype, shape: [1]}]
source: scale.cu
steps: [{kernel: scale, grid: [rows, -low], block: [1], shared_bytes: bytes}]
cpu: {source: cpu.cpp, function: scale}
)yaml");
    write("own/scale/scale.cu", "#include \"tile.h\"\n__global__ void scale(void*) {}\n");
    write("own/scale/cpu.cpp", "void scale(const accy::cpu::Context&, double*) {}\n");
    write("kernels.yaml", "families: [own]\ninstances: [{family: demo.scale, dtype: f64}]\n");
    set_rows("200");
  }

  void set_rows(const std::string& rows) const {
    write("own/scale/tile.h", "#ifndef MORE\n#define MORE 0\n#endif\nconstexpr int kRows = MORE + " + rows +
                                  ";\ntemplate <typename T> struct Tile { char flag; T items[kRows]; };\n");
  }

  void check_sizes(const Words& options, int64_t rows) const {
    build(options);
    const Contents contents = read_bundle(*this / "kernels.accy");
    const schema::EntryT& entry = contents.entries.begin()->second.metadata;
    const PartialProgram slots(entry, always_known(entry), nullptr);
    const schema::StepT& step = *entry.kernels->steps.at(0);
    CHECK(slots.value(step.grid[0]) == rows);
    CHECK(slots.value(step.grid[1]) == (int64_t{1} << 40) + rows);
    CHECK(slots.value(step.shared_bytes) == 8 + 8 * rows);
  }
};

const std::string kReversingSource = R"(struct Copies {
  Copies(accy::cpu::Arena& arena, unsigned n, int extra)
      : flag(arena.take<char>(n != 0)), items(arena.take<float>(n + extra)) {
    if (n == 3 && flag != nullptr) arena.take<char>(1);  // a fault: more than it measured
    if (n == 1) arena.take<float>(1ull << 62);
  }
  char* flag;
  float* items;
};
void reverse(const accy::cpu::Context&, float* y, const float* x, unsigned n, float a, const Copies& copies) {
  for (unsigned i = 0; i < n; ++i) copies.items[n - 1 - i] = a * x[i];
  for (unsigned i = 0; i < n; ++i) y[i] = copies.items[i];
})";

TEST_SUITE("native") {
  TEST_CASE("the host's compiler gives constants, which follow their header") {
    const ConstantsProject project;
    project.check_sizes(kWithoutToolkit, 200);
    check_mentions(project.build(kWithoutToolkit), {"0 compiler runs"});
    project.set_rows("3");
    project.check_sizes(kWithoutToolkit, 3);
  }

  TEST_CASE("a native function sizes its own workspace") {
    const Project project;
    const auto family = [](const std::string& inputs) {
      return with(kScaleFamily, "emulated", "{source: cpu.cpp, function: reverse, workspace: [" + inputs + "]}");
    };
    project.write("own/scale/cpu.cpp", kReversingSource);
    project.write("own/scale/family.yaml", family("n, a"));
    project.build_fails({"family.yaml:19", "no narrowing"}, kWithoutToolkit);
    project.write("own/scale/family.yaml", family("n, 2 * (8 / (5 - n))"));
    project.build(kWithoutToolkit);

    const Kernel kernel(Bundle((project / "kernels.accy").string()), Device("cpu"), "demo.scale");
    float x[5] = {1, 2, 3, 4, 5}, y[5] = {};
    alignas(256) char workspace[512];
    const auto launch = [&](unsigned n, size_t bytes) -> std::string {
      try {
        kernel.launch({nullptr, workspace, bytes}, Span(y, 5), Span(x, 5), n, 2.f);
      } catch (const Error& error) {
        return error.what();
      }
      return "";
    };
    constexpr size_t kBytes = 256 + (4 + 16) * sizeof(float);
    CHECK(kernel.workspace_size(Span(y, 5), Span(x, 5), 4u, 2.f) == kBytes + ACCY_WORKSPACE_SLACK);
    check_mentions(launch(4, kBytes - 1), {"the call needs 336"});
    check_mentions(launch(5, 512), {"divides by zero"});
    check_mentions(launch(3, 512), {"more than it measured"});
    check_mentions(launch(1, 512), {"2^56 bytes"});
    CHECK(y[0] == 0);
    CHECK(launch(4, kBytes) == "");
    CHECK(std::vector(y, y + 5) == std::vector<float>{8, 6, 4, 2, 0});
    kernel(Span(y, 5), Span(x, 5), 2u, 1.f);  // in a workspace that the kernel owns
    CHECK(std::vector(y, y + 2) == std::vector<float>{2, 1});
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("CUDA's compilers give constants, and refuse those that the kernels would not share") {
    const ConstantsProject project;
    const Words for_hopper{"--arch", "sm_90"};
    project.check_sizes(for_hopper, 200);
    const std::string family = project.read("own/scale/family.yaml");
    project.write("own/scale/family.yaml", family + "defines: {MORE: 1}\n");
    project.build_fails({"family.yaml(4)", "another value in the kernels"}, for_hopper);
    project.write("own/scale/family.yaml", with(family, "rows: kRows", "rows: kRow"));
    project.build_fails({"family.yaml(4)", "kRow"}, for_hopper);
    project.write("own/scale/family.yaml", family + "compiler: nvcc\n");
    project.check_sizes(for_hopper, 200);
  }
}

}  // namespace
}  // namespace accy::generator
