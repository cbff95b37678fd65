// An `overlap` step that would race fails the build.
#include "project.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("cuda");

const std::string kSource = R"(#include <accy/memory.cuh>
#define WAIT accy::wait_for_previous_kernel()
__device__ float total;
__global__ void produce(float* out, const float* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void sum(float*, const float* in) { atomicAdd(&total, *in); }
__global__ void hasty(float* out, const float* in) { *out = *in; }
__global__ void plain(float* out, const float* in) { WAIT; *out = in[threadIdx.x]; }
__global__ void restricted(float* __restrict__ out, const float* __restrict__ in) { WAIT; *out = in[threadIdx.x]; }
__global__ void cached_total(float* out, const float*) { WAIT; *out = __ldg(&total); }
__noinline__ __device__ float fetch(const float* in) { WAIT; return __ldg(in + threadIdx.x); }
__noinline__ __device__ float dot(const float* a, const float* b) { return *a * __ldg(b); }
__global__ void mixed(float* out, const float* a, const float* b) { WAIT; *out = dot(a, b); }
__constant__ float factor;
__global__ void scaled(float* out, const float* in) { WAIT; *out = *in * factor; }
__constant__ float factors[4];
__noinline__ __device__ float pick(const float* from) { return from[threadIdx.x % 4]; }
__global__ void generic(float* out, const float* in) { WAIT; *out = pick(factors) + pick(in); }
__global__ void sine(float* out, const float* in) { WAIT; *out = sinf(*in) + cos(double{*in}); }
__global__ void cached_sine(float* out, const float* in) { WAIT; *out = sinf(__ldg(in)); }
__global__ void eager(float* out, const float* in) { accy::let_next_kernel_start(); WAIT; *out = *in; }
__global__ void late(float* out, const float* in) { const float early = *in; WAIT; *out = early; }
__global__ void choosy(float* out, const float* in) { if (threadIdx.x == 0) WAIT; *out = *in; }
__global__ void through_call(float* out, const float* in) { *out = fetch(in); }
)";

std::string step(const std::string& kernel, const std::string& args, const std::string& more = "") {
  return concat("  - {kernel: ", kernel, ", args: [", args, "], grid: 1, block: 32", more, "}\n");
}
std::string overlapping(const std::string& kernel, const std::string& args) {
  return step(kernel, args, ", overlap: true");
}

// Returns the errors.
std::string build_steps(const std::string& steps, const Words& options = {"--arch", "sm_90"}) {
  const Project project;
  project.write("own/scale/scale.cu", kSource);
  project.write("own/scale/family.yaml", R"yaml(family: demo.scale
arguments:
  - {name: y, out: f32, shape: [32]}
  - {name: x, in: f32, shape: [32]}
  - {name: z, inout: f32, shape: [32], may_alias: [same]}
  - {name: same, in: f32, shape: [32]}
  - {name: odd, scalar: bool}
scratch: [{name: t, type: f32, shape: [32]}]
source: scale.cu
steps:
)yaml" + steps);
  const ProcessResult result = project.accy(Project::build_command(options));
  return result.status == 0 ? "" : result.errors;
}

TEST_CASE("an overlapping kernel must wait") {
  const std::string steps = step("produce", "t, x") + overlapping("hasty", "y, t");
  for (const char* architectures : {"sm_90", "sm_80,compute_100"})
    check_mentions(build_steps(steps, {"--arch", architectures}),
                   {"family.yaml:12:", "hasty", "never waits", "wait_for_previous_kernel"});
  // The documented wait compiles for old GPUs too.
  CHECK(build_steps(step("produce", "t, x") + overlapping("plain", "y, t"), {"--arch", "sm_75,sm_90"}) == "");
}

TEST_CASE("a kernel that overlaps any other must wait first, and read nothing as read-only memory") {
  const auto errors = [](const std::string& kernel) { return build_steps(step(kernel, "y, x", ", overlap: any")); };
  for (const char* kernel : {"hasty", "eager", "late", "choosy"})
    check_mentions(errors(kernel), {"family.yaml:11:", kernel, "does not begin by waiting"});
  for (const char* kernel : {"restricted", "cached_total", "scaled", "generic", "cached_sine"})
    check_mentions(errors(kernel), {kernel, "read-only memory"});
  for (const char* kernel : {"plain", "sine"}) CHECK(errors(kernel) == "");
  CHECK(build_steps(step("plain", "y, x", ", overlap: any"), {"--arch", "sm_90", "--cuda-option=-G"}) == "");
  check_mentions(build_steps(step("plain", "y, x", ", overlap: all")), {"true, false or any, not 'all'"});
}

TEST_CASE("it may not read as constant what an unfinished kernel writes") {
  const std::string produce = step("produce", "t, x");
  for (const std::string& steps : {
           produce + overlapping("restricted", "y, t"),
           produce + overlapping("through_call", "y, t"),
           produce + overlapping("mixed", "y, x, t"),
           produce + overlapping("restricted", R"(y, "odd ? t : x")"),
           produce + overlapping("plain", "z, x") + overlapping("restricted", "y, t"),
           produce + step("produce", "z, x", ", when: odd") + overlapping("restricted", "y, t"),
           step("produce", "z, x") + overlapping("restricted", "y, same"),
           step("sum", "t, x") + overlapping("cached_total", "y, x"),
       }) {
    CAPTURE(steps);
    check_mentions(build_steps(steps), {"as read-only memory", "may still be writing"});
  }
  for (const std::string& steps : {
           produce + overlapping("restricted", "y, x"),
           produce + overlapping("mixed", "y, t, x"),
           produce + step("plain", "z, x", ", overlap: any") + overlapping("restricted", "y, t"),
           step("produce", "t, z") + overlapping("restricted", "y, z"),
           produce + step("produce", "z, x") + overlapping("restricted", "y, t"),
           step("produce", R"("odd ? t : z", x)") + overlapping("restricted", R"(y, "odd ? z : t")"),
           step("produce", "t, x", ", when: odd") + step("restricted", "y, t", ", overlap: true, when: '!odd'"),
           std::string("  - cases: [{when: odd && sm_count > 1, kernel: produce, args: [t, x], grid: 1, block: 32},\n"
                       "      {otherwise: {kernel: restricted, args: [y, t], grid: 1, block: 32, overlap: true}}]\n"),
       }) {
    CAPTURE(steps);
    CHECK(build_steps(steps) == "");
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
