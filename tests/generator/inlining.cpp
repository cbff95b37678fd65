// A `family` step keeps the contract of the family that it inlines.
#include <accy/accy.hpp>

#include "bundle/contents.hpp"
#include "project.hpp"

namespace accy::generator {
namespace {

const std::string kInner = R"yaml(family: demo.inner
arguments:
  - {name: y, out: f32, shape: [n], align: 16}
  - {name: x, in: f32, shape: [n]}
  - {name: weights, in: f32, shape: [2], optional: true}
  - {name: n, scalar: u32}
  - {name: a, scalar: f32, min: 0, max: 100}
source: inner.cu
steps:
  - {fill: y, value: 1}
  - {copy: weights, to: table}
  - {kernel: divide, args: [y, x, n, a], grid: [n], block: [1]}
cpu: emulated
)yaml";

const std::string kInnerSource = R"(#ifndef BIAS
#define BIAS 0
#endif
__constant__ float table[2];
__global__ void divide(float* y, const float* x, int, float a) {
  y[blockIdx.x] += x[blockIdx.x] / a + BIAS + table[1];
})";

const std::string kOuter = R"yaml(family: demo.outer
arguments:
  - {name: y, inout: f32, shape: [m], may_alias: [x]}
  - {name: x, inout: f32, shape: [m]}
  - {name: m, scalar: u32}
  - {name: n, scalar: u32}
  - {name: a, scalar: f32}
scratch: [{name: whole, type: i32, shape: [m]}, {name: bytes, type: u8, shape: [m]}, {name: one, type: f32, shape: [1]}]
source: outer.cu
defines: {BIAS: 1000}
options: [--use_fast_math]
steps:
  - {kernel: divide, args: [], grid: [1], block: [1]}
  - {family: demo.inner, args: [y, x, x, n, a]}
cpu: emulated
)yaml";

class InliningProject : public Project {
 public:
  explicit InliningProject(const std::string& args = "y, x, x, n, a") {
    write("own/inner/family.yaml", kInner);
    write("own/inner/inner.cu", kInnerSource);
    write("own/outer/family.yaml", with(kOuter, "y, x, x, n, a", args));
    write("own/outer/outer.cu", "__global__ void divide() {}\n");
    write("kernels.yaml", "families: [own]\narchitectures: [emulator]\ninstances: [{family: demo.outer}]\n");
  }

  Kernel kernel() const {
    build();
    return {Bundle((path() / "kernels.accy").string()), Device("emulator"), "demo.outer"};
  }
};

template <typename Call>
accy_status status_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.status();
  }
  return ACCY_OK;
}

TEST_SUITE("building") {
  TEST_CASE("an inlined family has its own shapes, macros and checks") {
    Kernel outer = InliningProject().kernel();
    alignas(16) float y[9] = {7, 7, 7, 7, 7, 7, 7, 7, 7}, x[8] = {2, 4, 6, 8, 10, 12, 14, 16};
    const auto call = [&](float* out, unsigned n, float a) {
      return status_of([&] { outer(Span(out, 8), Span(x, 8), 8u, n, a); });
    };
    CHECK(call(y, 9, 2) == ACCY_ERROR_REQUIREMENT);
    CHECK(call(y, 4, 101) == ACCY_ERROR_REQUIREMENT);
    CHECK(call(y + 1, 4, 2) == ACCY_ERROR_MISALIGNED);
    CHECK(call(x, 4, 2) == ACCY_ERROR_OVERLAP);
    CHECK(y[0] == 7);
    // The copy takes two elements of x, and the fill sets four of y.
    CHECK(call(y, 4, 2) == ACCY_OK);
    CHECK(std::vector(y, y + 9) == std::vector<float>{6, 7, 8, 9, 7, 7, 7, 7, 7});
  }

  TEST_CASE("an inlined family takes choices, bytes and null") {
    Kernel outer = InliningProject(R"("n > 2 ? y : bytes", "a > 1 ? x : y", "null", n, a)").kernel();
    alignas(16) float y[4] = {}, x[4] = {2, 4, 6, 8};
    const auto call = [&](unsigned n, float a) { return status_of([&] { outer(Span(y, 4), Span(x, 4), 4u, n, a); }); };
    CHECK(call(1, 2) == ACCY_OK);
    CHECK(call(2, 2) == ACCY_ERROR_REQUIREMENT);  // four bytes hold one float
    CHECK(call(3, 1) == ACCY_ERROR_REQUIREMENT);  // y as both
    CHECK(y[0] == 0);
    CHECK(call(3, 2) == ACCY_OK);
    CHECK(std::vector(y, y + 4) == std::vector<float>{2, 3, 4, 0});
  }

  TEST_CASE("an inlined family's version is part of its caller's contract") {
    const InliningProject project;
    project.build({"--header", "k.h"});
    fs::rename(project / "kernels.accy", project / "old.accy");
    const std::string header = project.read("k.h");
    project.write("own/inner/family.yaml", kInner + "version: 2");
    project.build({"--header", "k.h"});
    CHECK((project.read("k.h") != header));
    check_mentions(project.accy({"diff", "old.accy", "kernels.accy"}).output, {"break ", "[demo.inner 2]"});
  }

  TEST_CASE("an emulated family passes only scratch or an opaque argument for an opaque buffer") {
    const auto with_opaque_x = [](const InliningProject& project) {
      project.write("own/inner/family.yaml", with(kInner, "name: x,", "name: x, opaque: true,"));
    };
    const InliningProject project, with_scratch("y, bytes, x, n, a");
    with_opaque_x(project);
    project.build_fails({"outer/family.yaml:14:", "x is opaque in demo.inner"});
    project.write("own/outer/family.yaml", with(kOuter, "name: x,", "name: x, opaque: true,"));
    project.build();
    project.write("own/outer/family.yaml", with(kOuter, "cpu: emulated\n", ""));
    project.build();
    with_opaque_x(with_scratch);
    with_scratch.build();
  }

  TEST_CASE("a step that could never keep the contract fails the build at its line") {
    for (const auto& [args, cause] : std::vector<std::pair<std::string, std::string>>{
             {"y, y, x, n, a", "y and x may not overlap in demo.inner"},
             {"y, whole, x, n, a", "takes x as a buffer of f32, but `whole` is a buffer of i32"},
             {"y, x, one, n, a", "the length of `one` >= that of weights[2]"},
             {R"(y, "null", x, u32(1), a)", "the length of `null`"},
             {"y, x, x, n, -1.0", "0.0 <= -1.0 <= 100.0"},
             {"y, x, x, a, a", "takes n as a scalar of u32"}}) {
      InliningProject(args).build_fails({"outer/family.yaml:14:", cause});
    }
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("an inlined family has the code that it has alone, whatever its caller's options") {
    const InliningProject project;
    const Words for_hopper{"--arch", "sm_90"};
    project.build(for_hopper);
    const Contents inlined = read_bundle(project / "kernels.accy");
    project.write("kernels.yaml", "families: [own]\ninstances: [{family: demo.inner}]\n");
    project.build(for_hopper);
    const Contents alone = read_bundle(project / "kernels.accy");
    const Entry& outer = inlined.entries.at("demo.outer");
    const std::string& image = outer.image_set(outer.metadata.kernels->steps.back()->image_set).cuda_image;
    CHECK((inlined.images.at(image).bytes == alone.images.begin()->second.bytes));
  }

  TEST_CASE("each shard holds the families that its entries inline") {
    const InliningProject project;
    project.write("kernels.yaml", "families: [own]\ninstances: [{family: demo.inner}, {family: demo.outer}]\n");
    project.build({"--arch", "sm_90"});
    for (const std::string part : {"1", "2"}) {
      project.succeeds({"build", "kernels.yaml", "-o", part, "--arch", "sm_90", "--shard", part + "/2"});
      CHECK(read_bundle(project / part).entries.size() == 1);
    }
    project.succeeds({"merge", "2", "1", "-o", "merged.accy"});
    CHECK((project.read("merged.accy") == project.read("kernels.accy")));
  }
}

}  // namespace
}  // namespace accy::generator
