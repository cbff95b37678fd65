// `accy init`
#include "workshop.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("init");

const std::string kProgram = R"(#include <cstdio>
#include "types.h"
#define MAKE(name) __global__ void name(real* __restrict__ data, const index_t count)
__constant__ float weights[2][3];
__constant__ float fixed[1] = {1};
__device__ float weight() { return weights[1][2] + fixed[0]; }

MAKE(weigh) { extern __shared__ real staged[]; staged[0] = weight(); data[count] = staged[0]; }

namespace sim { namespace {
template <typename T, int Step = 2>
__global__ void __launch_bounds__(64) advance(T* out, const T in[], T null, int) { out[0] = in[0] + Step * null; }
}
__global__ void fill(View view, dim3 size, const Body* bodies, float4 tint) { view.out[size.y] = view.sizes[1] + view.in[0]; }
}
#if 0
__global__ void unused() {}
#endif
int main() { sim::advance<double><<<1, 1>>>(nullptr, nullptr, 0, 0); std::puts("done"); }
)";

const std::string kProgramTypes = R"(typedef double real;
using index_t = unsigned long long;
namespace sim {
struct View { int* out; const int* in; short sizes[2]; };
typedef struct { float x; int id; } Body;
}
)";

TEST_CASE("a draft has each kernel's real parameters, fails until it is filled in, and then runs") {
  const Workshop shop;
  shop.write("src/app.cu", kProgram);
  shop.write("include/types.h", kProgramTypes);
  shop.succeeds({"init", "src/app.cu", "-I", "include", "-o", "draft"});
  std::string text = shop.read("draft/family.yaml");
  check_mentions(text,
                 {"family: app.weigh", "{name: data, inout: f64, shape: [TODO]}", "{name: count, scalar: u64}",
                  "{name: weights, in: f32, shape: [6]}", "{copy: weights, to: weights}", "shared_bytes: TODO",
                  "T: f64\n    Step: 2", "{name: in, in: T, shape: [TODO]}", "{name: null_2, scalar: T}",
                  "{name: arg3, scalar: i32}", "\"sim::advance<{T}, {Step}>\"",
                  "Body: {cpp: \"sim::Body\", header: ../include/types.h}", "{name: bodies, in: Body,",
                  "{name: tint, scalar: f32x4}", "struct: \"sim::View\"", "sizes[1]: sizes_1",
                  "dim3(size_x, size_y, size_z)", "source: ../src/app.cu\n  compiler: nvcc\n  includes: [../include]"});
  for (const char* absent : {"unused", "fixed"}) CHECK(text.find(absent) == std::string::npos);

  const Words build{"build", "draft/kernels.yaml", "-o", "kernels.accy", "--arch", "emulator"};
  const size_t line = std::count(text.begin(), text.begin() + text.find("TODO"), '\n') + 1;
  shop.fails(build, 1, {concat("draft/family.yaml:", line, ':'), "app.weigh is a draft", "app.fill is a draft"});
  shop.fails({"init", "src/app.cu", "-I", "include", "-o", "draft"}, 1, {"exists already"});
  CHECK(shop.read("draft/family.yaml") == text);

  text = with(with(with(text, "shape: [TODO]", "shape: [2]"), "[TODO]", "[1]"), "TODO", "8");
  shop.write("draft/family.yaml", text);
  shop.succeeds(build);
  const Bundle bundle((shop / "kernels.accy").string());
  std::vector<double> out(2), in{5, 0};
  std::vector<float> weights{1, 2, 3, 4, 5, 6};
  Kernel(bundle, Device("emulator"), "app.advance")(Span(out), Span(in), 10.0, 0);
  Kernel(bundle, Device("emulator"), "app.weigh")(Span(out), uint64_t{1}, Span(weights));
  CHECK(out == std::vector{25.0, 7.0});
}

TEST_CASE("a draft that is not built may stay unfinished, and avoids the names of built-in families") {
  const Workshop shop;
  shop.write(
      "histogram.cu",
      "__global__ void histogram(int* y, const int* x, int n) { y[0] = x[n - 1]; }\n__global__ void later(int*) {}");
  shop.succeeds({"init", "histogram.cu", "-o", "."});
  std::string text = shop.read("family.yaml");
  CHECK(text.find("compiler") == std::string::npos);
  const size_t second = text.find("- family: histogram.later");
  shop.describe(with(with(text.substr(0, second), "shape: [TODO]", "shape: [n]"), "TODO", "1") + text.substr(second),
                "- family: my_histogram.histogram\n");
  shop.build("emulator");
  CHECK(shop.call("my_histogram.histogram")[0] == 4);
}

TEST_CASE("PTX and cubins give drafts too") {
  const Workshop shop;
  shop.write("k.ptx",
             ".version 8.0\n.target sm_80\n.address_size 64\n"
             ".visible .entry put(.param .u64 .ptr .global .align 1 p0, .param .f32 p1, .param .u64 .ptr .global "
             ".align 1 p2)\n"
             ".reqntid 128\n{ .reg .b64 %rd; ld.param.u64 %rd, [p0]; ret; }\n");
  shop.write("other.cu",
             "extern \"C\" __global__ void stage(int* y) { extern __shared__ int s[]; s[*y] = 1; *y = s[0]; }");
  shop.nvcc({"-cubin", "-arch=sm_90", "other.cu"});
  shop.succeeds({"init", "k.ptx", "other.cubin", "-o", "."});
  check_mentions(shop.read("family.yaml"), {"family: other.stage", "source: other.cubin\n", "shared_bytes: TODO"});
  check_mentions(shop.read("family.yaml"), {"{name: arg0, inout: TODO, shape: [TODO]}", "{name: arg1, scalar: f32}",
                                            "block: [128]", "args: [arg0, arg1, null]"});
}

TEST_CASE("several sources give drafts that link them, with the enumerators that the source uses") {
  const Workshop shop;
  shop.write("a.cu",
             "__device__ int twice(int);\n__device__ int (*chosen)(int) = twice;\nenum Mode { Plain, Doubled };\n"
             "template <Mode M> __global__ void apply(int* y) { *y = chosen(M); }\ntemplate __global__ void "
             "apply<Doubled>(int*);");
  shop.write("b.cu", "__device__ int twice(int value) { return 2 * value; }");
  shop.succeeds({"init", "a.cu", "b.cu", "-o", "."});
  check_mentions(shop.read("family.yaml"), {"M: Doubled", "source: [a.cu, b.cu]"});
}

TEST_CASE("a source that gives no draft leaves nothing behind") {
  const Workshop shop;
  shop.write("none.cu", "__device__ int one() { return 1; }");
  shop.write("broken.cu", "__global__ void run() { nonsense; }");
  shop.fails({"init", "none.cu", "-o", "draft"}, 1, {"no __global__ function in none.cu"});
  shop.fails({"init", "broken.cu", "-o", "draft"}, 1, {"broken.cu(1)", "nonsense"});
  shop.fails({"init", "lost.cu", "-o", "draft"}, 1, {"there is no file lost.cu"});
  CHECK(!fs::exists(shop / "draft"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
