// The project's include folders, macros and standard, debugging, and advice in errors.
#include "workshop.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("flags");

TEST_CASE("-I and -D reach the user's families on every device, and no built-in one") {
  const Workshop shop;
  shop.write("odd folder/config.h", "struct Job { int* out; PAD int n; };");
  shop.write("job.h", "#include <config.h>");
  shop.write("k.cu", "#include \"job.h\"\n__global__ void run(Job job) { job.out[job.n - 1] = VALUE + OWN; }");
  shop.describe(family("t.a", "source: k.cu, defines: {OWN: 1}, types: {Job: {header: job.h}}, steps: " +
                                  launch("run", "args: [{struct: Job, fields: {out: y, pad: 0, n: n}}]")));
  const auto flags = [](const char* value) {
    return Words{"-I", "odd folder", "-DPAD=double pad;", "-D", value, "-DOWN=500", "--depfile", "out.d"};
  };
  for (const int value : {20, 30}) {
    shop.build("sm_90,emulator", flags(concat("VALUE=", value).c_str()));
    CHECK(shop.call("t.a") == Ints{0, 0, 0, value + 1});
  }
  check_mentions(shop.read("out.d"), {"config.h"});
  shop.build_fails("emulator", {"Pass the folder that holds config.h with -I"});
  shop.fails(Workshop::command("emulator", {"-D", "1=2"}), 2, {"NAME=VALUE"});

  shop.write("kernels.yaml", "instances: [{family: compaction.filter}]");
  shop.build("sm_90");
  check_mentions(shop.build("sm_90", {"-DT=?", "--cuda-option=--no-such-option"}), {"(0 compiler runs)"});
}

TEST_CASE("the project's standard holds on every device, and for the headers of its structs") {
  const Workshop shop;
  shop.write("job.h", "struct Job { int requires; };");
  shop.write("k.cu",
             "#include \"job.h\"\n__global__ void run(int* y, Job job) { y[0] = job.requires + __cplusplus / 100; }");
  const std::string text = family("t.a", "source: k.cu, types: {Job: {header: job.h}}, steps: " +
                                             launch("run", "args: [y, {struct: Job, fields: {requires: 0}}]"));
  shop.describe(text);
  shop.build("sm_90,cpu", {"--cuda-option=-std=c++17"});
  CHECK(shop.call("t.a", "cpu")[0] == 2017);
  shop.describe(with(text, "source:", "options: [--std, c++14], source:"));
  shop.build("cpu", {"--cuda-option=-std=c++17"});
  CHECK(shop.call("t.a", "cpu")[0] == 2014);
}

TEST_CASE("--debug keeps symbols, lines and real paths, and -v prints the commands") {
  const Workshop shop;
  shop.write("k.cu", "__global__ void run(int* y, const int* x, int n) {\n  y[threadIdx.x] = x[0];\n}");
  shop.write("k.cpp",
             "#include <accy/cpu.hpp>\nvoid run(const accy::cpu::Context&, int* y, const int*, int) { *y = 1; }");
  const std::string text = family("t.a", "source: k.cu, steps: " + launch("run"));
  shop.describe(text + with(with(text, "t.a", "t.b"), "cpu: emulated", "cpu: {source: k.cpp, function: run}"));
  const std::string folder = fs::canonical(shop.path());
  const auto image = [&](const char* target) {
    const Contents contents = shop.contents();
    return contents.images.at(contents.entries.at(target).cpu_images.at(0)).bytes;
  };
  shop.build("sm_90,cpu");
  CHECK(shop.read("kernels.accy").find(folder) == std::string::npos);
  CHECK(image("t.a").find(".symtab") == std::string::npos);

  const std::string said = shop.build("sm_90,cpu,emulator", {"--debug", "-v"});
  check_mentions(said, {"compiling t.b for cpu (baseline)\n  /", " -O3 ", "ptxas ", " -lineinfo "});
  for (const char* target : {"t.a", "t.b"}) check_mentions(image(target), {".symtab", ".debug_line", folder});
  shop.call_fails("t.a", "emulator", 4, ACCY_ERROR_KERNEL, {folder + "/k.cu:2"});
}

TEST_CASE("advice fits the cause") {
  const Workshop shop;
  shop.describe(family("t.a", "source: k.cu, steps: " + launch("run")));
  const auto advises_nvcc = [&](const std::string& start, const Words& more = {}) {
    shop.write("k.cu", start + "\n__global__ void run(int*, const int*, int) {}");
    const ProcessResult result = shop.accy(Workshop::command("sm_90", more));
    CHECK(result.status == 1);
    return result.errors.find("compiler: nvcc") != std::string::npos;
  };
  CHECK(advises_nvcc("#include <stdio.h>"));
  CHECK(advises_nvcc("#include <vector>"));
  CHECK(advises_nvcc("int main() {}"));
  CHECK(advises_nvcc("", {"--cuda-option=-Xcompiler=-fPIC"}));
  CHECK(!advises_nvcc("#include \"mine.h\""));
  CHECK(!advises_nvcc("__device__ int broken = ;"));

  shop.write("kernels.yaml", "instances: [{family: random.threefry, dtype: i16}]");
  const std::string errors = shop.accy(Workshop::command("cpu", {})).errors;
  check_mentions(errors, {"has no dtype 'i16'"});
  CHECK(errors.find("did you mean") == std::string::npos);
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
