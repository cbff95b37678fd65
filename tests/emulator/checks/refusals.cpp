// What the emulator has no meaning for fails the build.
#include "launch.hpp"
#include "support/error.hpp"

namespace accy::checks {
namespace {

TEST_SUITE_BEGIN("refusals");

const std::string kUnusualSource = R"(__global__ void plain(float* y) { *y = 1; }
__global__ void sample(float* y) { *y = tex1Dfetch<float>(cudaTextureObject_t(*y), 0); }
__global__ void invent(float* y) { asm volatile("frobnicate.f32 %0, %0;" : "+f"(*y)); }
__global__ void modify(float* y) { asm volatile("add.rn.sideways.f32 %0, %0, %0;" : "+f"(*y)); }
__global__ void by_version(float* y) { *y = __CUDA_ARCH__; }
)";

class Unusual : public generator::Folder {
 public:
  explicit Unusual(const std::string& kernel, const std::string& keys = "") {
    write("own/unusual.cu", kUnusualSource);
    write("own/family.yaml", R"(family: test.unusual
arguments: [{name: y, out: f32, shape: [1]}]
source: unusual.cu
cpu: emulated
steps: [{grid: [1], block: [1], kernel: )" +
                                 kernel + "}]\n" + keys);
    write("kernels.yaml", "families: [own]\ninstances: [{family: test.unusual}]\n");
  }

  static Words build(const std::string& options) {
    return generator::split("build kernels.yaml -o kernels.accy " + options, ' ');
  }
};

TEST_CASE("an unknown instruction or modifier fails the build, with its name, its line and what to do") {
  for (const char* options : {"--arch emulator", "--arch cpu"}) {
    const Words build = Unusual::build(options);
    Unusual("sample").fails(build, 1, {"family.yaml:5", "unusual.cu:2", "tex.1d", "native `cpu` code"});
    Unusual("invent").fails(build, 1, {"unusual.cu:3", "frobnicate"});
    Unusual("modify").fails(build, 1, {"unusual.cu:4", "sideways"});
  }
}

TEST_CASE("only kernels that a step launches count") { Unusual("plain").succeeds(Unusual::build("--arch emulator")); }

TEST_CASE("compute_capability and __CUDA_ARCH__ agree") {
  for (const int capability : {75, 90}) {
    const Unusual project("by_version", generator::concat("require: [compute_capability == ", capability, "]"));
    project.succeeds(Unusual::build(capability == 75 ? "--arch emulator --emulate compute_75" : "--arch emulator"));
    project.succeeds({"run", "kernels.accy", "test.unusual", "--device", "emulator", "--out", "y=y.npy"});
    const float expected = 10.f * capability;
    CHECK(project.read("y.npy").ends_with({reinterpret_cast<const char*>(&expected), sizeof expected}));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::checks
