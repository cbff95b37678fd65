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

struct Reading {
  std::string buffer, parameter;
  bool fits;
};

// One build tries them all, and its errors tell which were refused.
void check_kinds(const std::string& architecture, const std::string& keys) {
  const std::vector<Reading> readings{{"f32", "float4", true},
                                      {"f32", "Floats", true},
                                      {"f32", "Padded", true},
                                      {"f32", "Complex", true},
                                      {"f32", "Row", true},
                                      {"f32x2", "float4", true},
                                      {"i32", "uint2", true},
                                      {"f16", "__half2", true},
                                      {"f16", "Halves", true},
                                      {"u8", "uchar4", true},
                                      {"bool", "unsigned char", true},
                                      {"i32", "float4", false},
                                      {"f32", "int4", false},
                                      {"f32", "double2", false},
                                      {"i32", "short4", false},
                                      {"u8", "uint4", false},
                                      {"f16", "__nv_bfloat162", false},
                                      {"u16", "__half2", false},
                                      {"i16", "__half", false},
                                      {"f32", "Mixed", false},
                                      {"i32", "Floats", false},
                                      {"i32", "Padded", false},
                                      {"i32", "Complex", false},
                                      {"i32", "Row", false},
                                      {"i32x2", "float4", false},
                                      {"u8", "bool", false},
                                      {"f16", "Pairs", true},
                                      {"bf16", "Pairs", false},
                                      {"f32", "Ray", true},
                                      {"i32", "Ray", false},
                                      {"f32", "Long", false},
                                      {"f32", "Lax", false}};
  std::string family = "family: demo.scale\nsource: scale.cu\n" + keys + "\narguments:\n", steps = "steps:\n";
  std::string source = R"(#include <cuda_bf16.h>
#include <cuda_fp16.h>
struct Floats { float2 pair; float more[2]; };
struct alignas(16) Padded { float a, b, c; };
struct Mixed { float a, b, c; int d; };
struct Complex { __device__ Complex(float, float); float re, im; };
struct Halves { __half items[8]; };
struct Pairs { __half2 items[4]; };
struct Point { __device__ Point(float); float x, y, z; };
struct Ray { Point origin; Complex phase; };
struct Long { float values[256]; int ids[256]; };
struct Lax { template <typename T> __device__ Lax(T, T); int a, b; };
using Row = float[4];
)";
  for (size_t i = 0; i < readings.size(); ++i) {
    family += concat("  - {name: b", i, ", in: ", readings[i].buffer, ", shape: [8], align: 16}\n");
    steps += concat("  - {kernel: read", i, ", args: [b", i, "], grid: 1, block: 1}\n");
    source += concat("__global__ void read", i, "(const ", readings[i].parameter, "*) {}\n");
  }
  const Project project;
  project.write("own/scale/family.yaml", family + steps);
  project.write("own/scale/scale.cu", source);
  const std::string errors = project.accy(Project::build_command({"--arch", architecture})).errors;
  for (size_t i = 0; i < readings.size(); ++i) {
    const bool is_refused = errors.find(concat("parameter of read", i, " differs")) != std::string::npos;
    CHECK_MESSAGE(is_refused != readings[i].fits, readings[i].buffer, " as ", readings[i].parameter, ": ", errors);
  }
}

TEST_SUITE("building") {
  TEST_CASE("references, scratch and copies are checked by kind and width") {
    const Project project;
    project.write("own/scale/scale.cu", kScaleSource + R"(
struct Pair { short a, b; };
__constant__ double wide[2];
__constant__ float* pointer;
__constant__ float table[2][2];
__global__ void by_reference(const int& n) {}
__constant__ int4 wholes[2];
__global__ void vectors(int2*) {}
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
  - {kernel: vectors, args: [floats], grid: 1, block: 1}
  - {copy: x, to: wholes}
  - {copy: x, to: wide}
  - {copy: x, to: pointer})");
    project.build_fails({"parameter of by_reference differs", "parameter of doubles differs",
                         "parameter of pairs differs", "parameter of vectors differs",
                         "wholes is not a variable that holds", "wide is not a variable that holds",
                         "pointer is not a variable that holds"});
    add_steps(R"(  - {kernel: doubles, args: [bytes], grid: 1, block: 1}
  - {kernel: pairs, args: [floats], grid: 1, block: 1}
  - {copy: x, to: table})");
    project.build();
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("a buffer is read only as its own kind of value") {
    for (const char* keys : {"compiler: nvrtc", "compiler: nvcc", "options: [-std=c++14]"}) check_kinds("sm_90", keys);
  }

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
