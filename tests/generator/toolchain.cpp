// The tools that the user chose are the ones that run, on files as people save them.
#include "toolchain/toolchain.hpp"
#include "bundle/contents.hpp"
#include "scale.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {
namespace {

const Words kUncached{"--arch", "sm_90", "--no-cache"};

// It runs `program`, and leaves a mark when it was asked to compile.
void write_wrapper(const Project& project, const fs::path& name, const fs::path& program) {
  project.write(name, concat("#!/bin/sh\ncase \"$*\" in *unit.cu*) touch '", (project / name).string(),
                             ".ran';; esac\nexec '", program.string(), "' \"$@\"\n"));
  fs::permissions(project / name, fs::perms::owner_all);
}

TEST_SUITE("reading") {
  TEST_CASE("linked folders of families are found, and circles of links end") {
    const Project project;
    fs::rename(project / "own/scale", project / "elsewhere");
    fs::create_directory_symlink("../elsewhere", project / "own/scale");
    fs::create_directory_symlink("../elsewhere", project / "own/again");
    fs::create_directory_symlink("..", project / "elsewhere/up");
    fs::create_directory_symlink(".", project / "elsewhere/here");
    fs::create_symlink("loop", project / "own/loop");
    fs::create_symlink("missing", project / "own/dangling");
    check_mentions(project.succeeds({"families", "--families", "own"}).output, {"demo.scale"});
  }

  TEST_CASE("ptxas's options are told from the rest") {
    CHECK(ptxas_options({"-O3", "--maxrregcount=64", "-Xptxas=-dlcm=cg,-O2", "-Xptxas", "-v", "-fmad", "false"}) ==
          Words{"--maxrregcount=64", "-dlcm=cg", "-O2", "-v", "--fmad=false"});
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("nvcc runs the chosen host compiler") {
    const Project project;
    project.write("own/scale/family.yaml", kScaleFamily + "compiler: nvcc");
    const std::string wrapper = "two words $(false)/g++";
    write_wrapper(project, wrapper, find_program("c++"));
    const auto is_used = [&](const Words& options, const Words& environment) {
      Words command = Project::build_command(kUncached);
      command.insert(command.end(), options.begin(), options.end());
      const ProcessResult result = project.accy(command, environment);
      CHECK_MESSAGE(result.status == 0, result.errors);
      return fs::remove(project / (wrapper + ".ran"));
    };
    CHECK(is_used({"--host-compiler", wrapper}, {"CXX=c++"}));
    CHECK(is_used({}, {"CXX=env '" + wrapper + "' -Wl,-O1"}));
    CHECK_FALSE(is_used({}, {"CXX=" + wrapper, "CUDAHOSTCXX=c++"}));
  }

  TEST_CASE("a wrapper on the PATH leads to its toolkit, and a wrong CUDA_HOME is an error") {
    const Project project;
    project.write("own/scale/family.yaml", kScaleFamily + "compiler: nvcc");
    write_wrapper(project, "tools/cache", CudaToolkit::find({}).nvcc_program);
    fs::create_symlink("cache", project / "tools/nvcc");
    Words environment{"PATH=tools:" + environment_variable("PATH"), "CUDA_HOME=", "CUDA_PATH="};
    CHECK(project.accy(Project::build_command(kUncached), environment).status == 0);
    CHECK(fs::exists(project / "tools/cache.ran"));
    check_mentions(project.accy(Project::build_command(kUncached), {"CUDA_HOME=tools"}).errors, {"CUDA_HOME is tools"});
  }

  TEST_CASE("a byte-order mark changes nothing") {
    const Project project;
    project.build(kUncached);
    const std::string clean = project.read("kernels.accy");
    for (const char* file : {"own/scale/scale.cu", "own/common/offset.h"})
      project.write(file, "\xef\xbb\xbf" + project.read(file));
    project.build(kUncached);
    CHECK((project.read("kernels.accy") == clean));
  }

  TEST_CASE("PTX keeps its options and its driver") {
    const Project project;
    project.write("own/scale/family.yaml", kScaleFamily + "options: [--maxrregcount=64, -Xptxas=-dlcm=cg]");
    project.build({"--arch", "compute_90"});
    const Contents contents = read_bundle(project / "kernels.accy");
    const Image& image = contents.images.begin()->second;
    CHECK(image.bytes.find("--maxrregcount=64 -dlcm=cg") != std::string::npos);
    CHECK(image.metadata.min_ptx_driver == CudaToolkit::find({}).release);
  }

  TEST_CASE("an error of ptxas is not a signal") {
    const Project project;
    project.write("own/scale/family.yaml", kScaleFamily + "compiler: nvcc");
    project.write("own/scale/scale.cu", with(kScaleSource, "  if", "  asm volatile(\"nonsense;\");\n  if"));
    project.build_fails({"_90 failed:\n", "nonsense"}, kUncached);
  }

  TEST_CASE("a variable that no source defines fails the build") {
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
      const Project project;
      project.write("own/scale/family.yaml", concat(kScaleFamily, "compiler: ", compiler));
      project.write("own/common/offset.h", "extern __device__ int elsewhere;\n#define OFFSET elsewhere\n");
      project.build_fails({"offset.h(1)", "use elsewhere"}, kUncached);
      project.write("own/scale/family.yaml", concat(kScaleFamily, "compiler: ", compiler, "\noptions: [-w]"));
      project.build_fails({"offset.h(1)", "use elsewhere"}, kUncached);
      project.build_fails({"use elsewhere"}, {"--arch", "emulator"});
      project.write("own/common/offset.h", "extern __device__ int unused;\n#define OFFSET 1\n");
      project.build(kUncached);
    }
  }
}

}  // namespace
}  // namespace accy::generator
