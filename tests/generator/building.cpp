// `accy build` as a user runs it, for host devices.
#include <algorithm>
#include <array>
#include <csignal>

#include "bundle/contents.hpp"
#include "scale.hpp"
#include "toolchain/depfile.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("building");

const std::vector<float> kScaled{3, 21};

size_t count_files(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

TEST_CASE("YAML and JSON give one bundle, in any folder, and it runs") {
  const Project plain;
  plain.build({"--arch", "cpu,emulator"});
  CHECK(run_scale(plain / "kernels.accy") == kScaled);
  CHECK(run_scale(plain / "kernels.accy", "cpu") == kScaled);

  const fs::path root = "größe $(touch hacked) #1; 'a\"b`";
  const Project odd(root);
  odd.write(root / "kernels.json",
            R"({"$schema": "x", "instances": [{"family": "demo.scale", "threads": 256}], "families": ["./own/"]})");
  odd.succeeds({"build", root / "kernels.json", "-o", "kernels.accy", "--arch", "emulator,cpu", "--no-cache", "-j1",
                "--depfile", "kernels.d"});
  CHECK(odd.read("kernels.accy") == plain.read("kernels.accy"));
  CHECK(count_files(odd.path()) == 3);

  const Words dependencies = parse_depfile(odd.read("kernels.d"));
  for (const char* file : {"kernels.json", "own/scale/family.yaml", "own/scale/scale.cu", "own/common/offset.h"}) {
    CHECK_MESSAGE(std::ranges::count(dependencies, fs::canonical(odd / root / file).string()) == 1, file);
  }
  for (const std::string& file : dependencies) CHECK_MESSAGE(fs::exists(file), file);
}

TEST_CASE("emulated source may hold host code") {
  const Project project;
  project.write("own/scale/family.yaml", kScaleFamily + "compiler: nvcc");
  project.write("own/scale/scale.cu", kScaleSource + "void launch() { scale<float, 1><<<1, 1>>>(0, 0, 0, 0); }");
  project.build();
  CHECK(run_scale(project / "kernels.accy") == kScaled);
}

TEST_CASE("a manifest includes others, each once") {
  const Project project;
  project.write("all.yaml", "include: [parts/wide.yaml, kernels.yaml]\narchitectures: [cpu]\n");
  project.write("parts/wide.yaml", "include: [../all.yaml]\ninstances: [{family: demo.scale, dtype: f64}]\n");
  project.succeeds({"build", "all.yaml", "-o", "all.accy"});
  const Bundle bundle((project / "all.accy").string());
  CHECK(bundle.size() == 2);
  CHECK_FALSE(bundle.entry(0).runs_on(Device("emulator").info()));
}

TEST_CASE("a native function replaces the steps, and a family without one says so") {
  const Project project;
  project.write("own/scale/family.yaml", with(kScaleFamily, "cpu: emulated\n", ""));
  check_mentions(project.build({"--arch", "cpu,emulator"}), {"demo.scale", "no cpu image"});
  project.build_fails({"cpu is the only architecture"}, {"--arch", "cpu"});

  project.write("own/scale/family.yaml",
                with(kScaleFamily, "emulated", R"({source: cpu.cpp, function: "scale<{dtype}>"})"));
  project.write("own/scale/cpu.cpp", R"(template <typename T>
void scale(const accy::cpu::Context& context, T* y, const T* x, unsigned n, T a) {
  context.parallel_for(n, [&](accy::u64 i, accy::u32) { y[i] = -a * x[i]; });
})");
  project.build({"--arch", "cpu,emulator"});
  CHECK(run_scale(project / "kernels.accy", "cpu") == std::vector<float>{-2, -20});
  CHECK(run_scale(project / "kernels.accy") == kScaled);

#ifdef __x86_64__
  project.build({"--arch", "cpu", "--cpu-levels", "avx2"});
  const Contents contents = read_bundle(project / "kernels.accy");
  REQUIRE(contents.images.size() == 1);
  CHECK(contents.images.begin()->second.metadata.level == schema::CpuLevel::Avx2);
#endif
}

TEST_CASE("a wrong declared signature fails the build at the step") {
  const Project project;
  const std::vector<std::array<std::string, 3>> faults{
      {"scalar: u32", "scalar: u64", "argument 3 of the step is n (u64 scalar)"},
      {"a, scalar: dtype", "a, scalar: i32", "argument 4 of the step is a (i32 scalar)"},
      {"in: dtype", "in: f64", "argument 2 of the step is x (f64 buffer)"},
      {"block: [threads]", "block: [threads]\n    args: [y, n, x, a]", "argument 2 of the step is n"},
      {"block: [threads]", "block: [threads]\n    args: [y, x, n]", "the step passes 3 arguments"}};
  for (const auto& [from, to, message] : faults) {
    project.write("own/scale/family.yaml", with(kScaleFamily, from, to));
    project.build_fails({"own/scale/family.yaml(16)", message});
  }
}

TEST_CASE("a failed build leaves the earlier outputs whole") {
  const Project project;
  const Words header{"--header", "kernels.h"};
  project.build(header);
  const std::string before = project.read("kernels.accy") + project.read("kernels.h");
  const size_t files = count_files(project.path());
  project.write("kernels.yaml", project.read("kernels.yaml") + "    dtype: f64\n");

  SUBCASE("a compile error, which points at the user's line") {
    project.write("own/scale/scale.cu", with(kScaleSource, "threadIdx.x", "threadIndex"));
    project.build_fails({"own/scale/scale.cu(4)", "threadIndex"}, header);
  }
  SUBCASE("an output that cannot be written") {
    project.build_fails({"/dev/full", "No space left"}, {"--header", "kernels.h", "--depfile", "/dev/full"});
  }
  SUBCASE("a disk that fills") {
    project.succeeds({"build", "kernels.yaml", "-o", "/dev/null"});
    const ProcessResult result = run_process(
        {"prlimit", "--fsize=4096", ACCY_PROGRAM, "build", "kernels.yaml", "-o", "kernels.accy"}, project.path());
    CHECK(result.status == 1);
    check_mentions(result.errors, {"cannot write", "kernels.accy"});
  }
  SUBCASE("a signal while a compiler runs") {
    const Folder tools, temporary;
    for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
      tools.write("c++", concat("#!/bin/sh\n[ \"$1\" = -v ] && exec c++ -v\nkill -", signal, " $PPID\nexec sleep 1\n"));
      fs::permissions(tools / "c++", fs::perms::owner_all);
      const Words command = Project::build_command({"--host-compiler", tools / "c++", "-j1", "--no-cache"});
      std::signal(signal, SIG_DFL);  // a shell ignores Ctrl-C for its background jobs
      CHECK(project.accy(command, {"TMPDIR=" + temporary.path().string()}).status == 128 + signal);
      if (signal != SIGKILL) CHECK(count_files(temporary.path()) == 0);
    }
  }
  CHECK(project.read("kernels.accy") + project.read("kernels.h") == before);
  CHECK(count_files(project.path()) == files);
}

TEST_CASE("a header names apart operations that have only defaults, and avoids the C library's names") {
  const Project project;
  project.write("own/scale/family.yaml", with(kScaleFamily, "arguments:", "  warps: '{threads / 32}'\narguments:"));
  project.write("kernels.yaml", project.read("kernels.yaml") + "    threads: [128, 256]\nname: random\n");
  project.build({"--header", "kernels.hpp"});
  check_mentions(project.read("kernels.hpp"),
                 {"namespace random_ ", "best_demo_scale_dtype_f32_warps_4", "best_demo_scale_dtype_f32_warps_8"});
}

TEST_CASE("an output never replaces an input") {
  const Project project;
  for (const char* input : {"kernels.yaml", "own/common/offset.h"}) {
    const std::string before = project.read(input);
    project.fails({"build", "kernels.yaml", "-o", input}, 1, {"is an input"});
    CHECK(project.read(input) == before);
  }
}

TEST_CASE("wrong options and missing tools are named") {
  const Project project;
  project.fails(Project::build_command({"--arch", "sm90"}), 2, {"did you mean 'sm_90'"});
  project.fails(Project::build_command({"--cpu-levels", "avx3"}), 2, {"avx3", "avx512"});
  project.fails(Project::build_command({"--emulate", "cpu"}), 2, {"--emulate"});
  project.fails(Project::build_command({"--shard", "0/2"}), 2, {"--shard"});
  project.fails(Project::build_command({"--header", "k.h", "--namespace", "a;b"}), 2, {"namespace"});
  project.build_fails({"no CUDA Toolkit in"}, {"--arch", "sm_90", "--cuda-root", "own"});
  project.build_fails({"no program 'no-such-c++'"}, {"--host-compiler", "no-such-c++"});
  project.write("kernels.yaml", "architectures: [gpu, sm_80a]\ninstances: [{family: demo.scale}]\nfamilies: [owm]\n");
  project.build_fails({"kernels.yaml:1:17: unknown architecture 'gpu'", "kernels.yaml:1:22",
                       "kernels.yaml:3:12: there is no folder owm"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
