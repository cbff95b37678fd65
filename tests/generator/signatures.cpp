// The code that the generator writes around a family's source.
#include "scale.hpp"

namespace accy::generator {
namespace {

void check_survives_names(const std::string& architectures, const std::string& compiler) {
  for (const std::string name : {"norm", "fill"}) {
    CAPTURE(name);
    const Project project;
    project.write("own/scale/family.yaml",
                  with(kScaleFamily, "scale<{dtype}, {threads}>", name) + "compiler: " + compiler +
                      "\ndefines: {Of: 1, launch: 2}\noptions: [\"-DT={dtype}\", -DN=256, -I../common, -O3]\n");
    project.write("own/scale/scale.cu", R"(#include <offset.h>
#define kCount 3
namespace library { template <typename It> __device__ void fill(It, It); }
using namespace library;
__global__ void )" + name + R"((T* y, const T* x, int n, T a) {
  const int i = blockIdx.x * N + threadIdx.x;
  if (i < n) y[i] = a * x[i] + OFFSET;
})");
    project.build({"--arch", architectures});
    CHECK(run_scale(project / "kernels.accy") == std::vector<float>{3, 21});
  }
}

TEST_SUITE("building") {
  TEST_CASE("a family's macros and names do not break the code around it") {
    check_survives_names("emulator", "nvrtc");
  }

  TEST_CASE("references, scratch and copies are checked by kind and width") {
    const Project project;
    project.write("own/scale/scale.cu", kScaleSource + R"(
struct Pair { short a, b; };
__constant__ double wide[2];
__constant__ float* pointer;
__constant__ float table[2][2];
__global__ void by_reference(const int& n) {}
__global__ void doubles(double*) {}
__global__ void pairs(Pair*) {})");
    const auto add_steps = [&](const std::string& steps) {
      project.write("own/scale/family.yaml", with(kScaleFamily, "cpu:", steps + R"(
scratch: [{name: floats, type: f32, shape: [n]}, {name: bytes, type: u8, shape: [8 * n]}]
cpu:)"));
    };
    add_steps(R"(  - {kernel: by_reference, args: [n], grid: 1, block: 1}
  - {kernel: doubles, args: [floats], grid: 1, block: 1}
  - {kernel: pairs, args: [y], grid: 1, block: 1}
  - {copy: x, to: wide}
  - {copy: x, to: pointer})");
    project.build_fails({"parameter of by_reference differs", "parameter of doubles differs",
                         "parameter of pairs differs", "wide is not a variable that holds",
                         "pointer is not a variable that holds"});
    add_steps(R"(  - {kernel: doubles, args: [bytes], grid: 1, block: 1}
  - {kernel: pairs, args: [floats], grid: 1, block: 1}
  - {copy: x, to: table})");
    project.build();
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("a family's macros and names do not break CUDA's compilers") {
    for (const char* compiler : {"nvrtc", "nvcc"}) check_survives_names("sm_90,emulator", compiler);
  }

  TEST_CASE("a step launches only a kernel") {
    const Project project;
    project.write("own/scale/family.yaml", kScaleFamily + "compiler: nvcc");
    project.write("own/scale/scale.cu", with(kScaleSource, "__global__", "__device__"));
    project.build_fails({"family.yaml:16", "not a __global__ function"}, {"--arch", "compute_90"});
  }
}

}  // namespace
}  // namespace accy::generator
