// Programs that use the typed headers, compiled as a user would.
#include "project.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("headers");

const std::string kCProgram = R"(#include "k.h"
#include <stdio.h>
int main(void) {
  accy_bundle* bundle;
  accy_device* device;
  app_k_best_demo_scale_kernel best;
  app_k_new_kernel fixed;
  float y[2], z[1], x[2] = {1, 10};
  if (accy_bundle_open("kernels.accy", &bundle) || accy_device_open("emulator", bundle, NULL, &device) ||
      app_k_best_demo_scale_load(bundle, device, &best) || app_k_new_load(bundle, device, &fixed) ||
      app_k_best_demo_scale(best, y, 2, x, 2, 2, 2.f, NULL, 0, NULL) || app_k_new(fixed, z, 1, x, 1, 5.f, NULL, 0, NULL)) {
    return puts(accy_last_error()), 1;
  }
  printf("%g %g %g", y[0], y[1], z[0]);
})";

const std::string kCppProgram = R"(#include "k.hpp"
#include <cstdio>
int main() try {
  const accy::Bundle bundle("kernels.accy");
  const accy::Device device("emulator");
  const accy::Array x(device, std::vector{1.f, 10.f});
  accy::Array<float> y(device, 2), z(device, 1);
  app::k::best_demo_scale best(bundle, device);
  best(y, x, x.size(), 2.f);
  app::k::new_(bundle, device)(z, x, 5.f);
  std::printf("%g %g %g", y.to_host()[0], y.to_host()[1], z.to_host()[0]);
  try {
    best(y, x, (1ull << 32) + 1, 2.f);
    return 2;
  } catch (const accy::Error&) {
  }
} catch (const accy::Error& error) {
  return std::puts(error.what()), 1;
})";

class TypedProject : public Project {
 public:
  TypedProject() {
    write("own/scale/family.yaml", with(kScaleFamily, "y = a * x + OFFSET", R"("*/ #error \\\n??/ /*")"));
    retune("256");
    build({"--header", "k.h", "--header", "k.hpp", "--namespace", "app::k"});
  }

  void retune(const std::string& threads) const {
    write("kernels.yaml",
          concat("families: [own]\narchitectures: [emulator]\ninstances:\n  - {family: demo.scale, threads: ", threads,
                 "}\n  - {family: demo.scale, static: {n: 1}, target: new}\n"));
  }

  ProcessResult compile(const std::string& file, const std::string& source, const Words& more) const {
    write(file, source);
    Words command = file.ends_with(".c") ? Words{"cc", "-std=c99"} : Words{"c++", "-std=c++17"};
    command.insert(command.end(), {"-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I",
                                   fs::path(SOURCE_FOLDER) / "loader/include", file});
    command.insert(command.end(), more.begin(), more.end());
    return run_process(command, path());
  }
};

TEST_CASE("a program runs with a retuned bundle, and refuses a changed interface") {
  for (const bool is_c : {true, false}) {
    const TypedProject project;
    const ProcessResult compiled = project.compile(is_c ? "app.c" : "app.cpp", is_c ? kCProgram : kCppProgram,
                                                   {LOADER_LIBRARY, "-lstdc++", "-lm", "-o", "app"});
    REQUIRE_MESSAGE(compiled.status == 0, compiled.errors);
    const auto run = [&](int status) {
      const ProcessResult result = run_process({project / "app"}, project.path());
      CHECK(result.status == status);
      return result.output;
    };
    CHECK(run(0) == "3 21 6");

    project.retune("[64, 512]");
    project.build();
    CHECK(run(0) == "3 21 6");

    project.write("own/scale/family.yaml", with(kScaleFamily, "in: dtype, shape: [n]", "in: dtype, shape: [n / 2]"));
    project.build();
    check_mentions(run(1), {"interface"});
  }
}

TEST_CASE("a wrong call does not compile") {
  const TypedProject project;
  for (const char* call : {"best(x, y, 2, 2.f)", "best(y, x, 2.f, 2)", "best(y, x, 2)"}) {
    CHECK_MESSAGE(
        project.compile("app.cpp", with(kCppProgram, "best(y, x, x.size(), 2.f)", call), {"-fsyntax-only"}).status != 0,
        call);
  }
  CHECK(project.compile("app.c", with(kCProgram, "app_k_new(fixed,", "app_k_new(best,"), {"-fsyntax-only"}).status !=
        0);
}

TEST_CASE("structs and vectors have types in both headers") {
  const TypedProject project;
  const std::string folder = SOURCE_FOLDER "/tests/conformance/own_kernels";
  project.succeeds({"build", folder + "/kernels.yaml", "--arch", "emulator", "-o", "own.accy", "--header", "own.h",
                    "--header", "own.hpp"});
  const ProcessResult cpp = project.compile("own.cpp", R"(#include "own.hpp"
void step(kernels::own_particles& advance, accy::Array<accy::Vector<float, 4>>& p) { advance(p, p, sim::World{}, 1); })",
                                            {"-fsyntax-only", "-I" + folder});
  CHECK_MESSAGE(cpp.status == 0, cpp.errors);
  const ProcessResult c = project.compile("own.c", "#include \"own.h\"\n", {"-fsyntax-only"});
  CHECK_MESSAGE(c.status == 0, c.errors);
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
