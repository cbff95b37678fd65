// What needs the CUDA Toolkit, and no GPU.
#include <set>

#include "bundle/contents.hpp"
#include "scale.hpp"
#include "toolchain/depfile.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("cuda");

const Words kForHopper{"--arch", "sm_90"};

TEST_CASE("the default architectures make one fatbin, with symbols and register counts") {
  const Project project;
  project.write("kernels.yaml", "families: [own]\ninstances: [{family: demo.scale, threads: [64, 128]}]\n");
  project.build();
  const Contents contents = read_bundle(project / "kernels.accy");
  const Entry& entry = contents.entries.at("demo.scale_64_f32");
  CHECK(entry.cuda_image == contents.entries.at("demo.scale_128_f32").cuda_image);
  const Image& image = contents.images.at(entry.cuda_image);
  CHECK(image.metadata.architectures == Words{"sm_75", "sm_80", "sm_90", "sm_100", "sm_120", "compute_75"});
  CHECK(image.bytes.starts_with("\x50\xed\x55\xba"));
  CHECK(image.bytes.find(".entry") == std::string::npos);  // compressed
  CHECK(image.bytes.size() < 8000);
  const schema::StepT& step = *entry.metadata.kernels->steps.at(0);
  CHECK(step.symbol == "_Z5scaleIfLi64EEvPT_PKS0_iS0_");
  REQUIRE(step.usage.size() == 5);
  for (const schema::Usage& usage : step.usage) CHECK(usage.registers() >= 4);
}

TEST_CASE("either compiler gives the same bytes in any folder, and tracks headers") {
  for (const std::string key : {"compiler: nvrtc", "compiler: nvcc", "options: [-lineinfo]"}) {
    CAPTURE(key);
    const auto build_in = [&](const fs::path& root) {
      const Project project(root);
      project.write(root / "own/scale/family.yaml", kScaleFamily + key);
      project.write(
          root / "own/scale/scale.cu",
          with(with(kScaleSource, "template", "namespace {\ntemplate"), "  if", "  assert(i >= 0);\n  if") + '}');
      project.write(root / "own/common/offset.h",
                    "#define OFFSET 1\n#ifndef __CUDACC_RTC__\n#include <assert.h>\n#endif\n");
      fs::last_write_time(project / root / "own/scale/scale.cu",
                          fs::file_time_type::clock::now() - std::chrono::hours(root.string().size()));
      project.succeeds({"build", root / "kernels.yaml", "-o", "out.accy", "--arch", "sm_90,compute_90", "--no-cache",
                        "--depfile", "out.d"});
      CHECK(std::ranges::count(parse_depfile(project.read("out.d")),
                               fs::canonical(project / root / "own/common/offset.h").string()) == 1);
      return project.read("out.accy");
    };
    CHECK((build_in("a") == build_in("two words/$(false) `x`")));
  }
}

TEST_CASE("the newest GPUs' code is the same in every run") {
  const Folder folder;
  folder.write(
      "kernels.yaml",
      "families: [" SOURCE_FOLDER
      "/benchmarks/generator]\ninstances: [{family: bench.rows, lanes: [1, 32], threads: [64, 128, 256, 512]}]");
  std::set<std::string> bundles;
  for (int run = 0; run < 6; ++run) {
    folder.succeeds(Project::build_command({"--arch", "sm_120", "--no-cache"}));
    bundles.insert(folder.read("kernels.accy"));
  }
  CHECK(bundles.size() == 1);
}

TEST_CASE("errors point at the user's file and line") {
  const Project project;
  project.write("own/scale/scale.cu", "#include <stdlib.h>\n" + kScaleSource);
  project.build_fails({"own/scale/scale.cu(1)", "`compiler: nvcc`"}, kForHopper);
  project.write("own/scale/scale.cu", with(kScaleSource, "int n", "long n"));
  project.build_fails({"own/scale/family.yaml(16)", "argument 3 of the step is n"}, kForHopper);
  project.write("own/scale/family.yaml", kScaleFamily + "compiler: nvcc");
  project.build_fails({"own/scale/family.yaml(16)", "argument 3 of the step is n"}, kForHopper);
  project.build_fails({"unknown architecture 'sm_91'", "sm_90"}, {"--arch", "sm_91"});
}

TEST_CASE("a misspelt kernel gives one error, and no advice to use nvcc") {
  const Project project;
  project.write("own/scale/scale.cu", with(kScaleSource, "void scale", "void scael"));
  const std::string errors = project.accy(Project::build_command(kForHopper)).errors;
  check_mentions(errors, {"family.yaml(16)", "has no \"scale\""});
  CHECK(errors.find("error") == errors.rfind("error"));
  CHECK(errors.find("nvcc") == std::string::npos);
}

TEST_CASE("fast math is off unless it is asked for") {
  const Project project;
  project.write("own/scale/scale.cu", with(kScaleSource, "a * x[i]", "a / x[i]"));
  const auto code_size = [&] {
    project.build(kForHopper);
    return read_bundle(project / "kernels.accy").images.begin()->second.bytes.size();
  };
  const size_t exact = code_size();
  project.write("own/scale/family.yaml", kScaleFamily + "options: [--use_fast_math]");
  CHECK(code_size() + 200 < exact);  // true division is a subroutine
}

TEST_CASE("a cluster launch builds for the GPUs that have clusters") {
  const Project project;
  project.write("own/scale/family.yaml", with(with(kScaleFamily, "block:", "cluster: [2]\n    block:"),
                                              "ceil_div(n, threads)", "2 * ceil_div(n, 2 * threads)"));
  project.write("own/scale/scale.cu",
                "#include <cooperative_groups.h>\n" +
                    with(kScaleSource, "  if", "  cooperative_groups::this_cluster().sync();\n  if"));
  project.build({"--arch", "sm_90a,emulator"});
  CHECK(run_scale(project / "kernels.accy") == std::vector<float>{3, 21});
}

TEST_CASE("shards of a large sweep merge into the whole") {
  const Project project;
  Words counts;
  for (int threads = 1; threads <= 100; ++threads) counts.push_back(std::to_string(threads));
  project.write("own/scale/family.yaml", with(kScaleFamily, "% 32 == 0", "> 0"));
  project.write("kernels.yaml",
                "families: [own]\ninstances: [{family: demo.scale, threads: [" + join(counts, ",") + "]}]\n");
  project.build({"--arch", "sm_90", "--no-cache"});
  for (const std::string part : {"1", "2", "3"}) {
    project.succeeds({"build", "kernels.yaml", "-o", part, "--arch", "sm_90", "--shard", part + "/3"});
  }
  CHECK(read_bundle(project / "1").entries.size() < 100);
  project.succeeds({"merge", "3", "1", "2", "-o", "merged.accy"});
  CHECK((project.read("merged.accy") == project.read("kernels.accy")));
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
