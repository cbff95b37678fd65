// What makes the same call do something else is refused by the loader's check, and is a break for `accy diff`.
#include <accy/accy.hpp>

#include "bundle/contents.hpp"
#include "project.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("building");

const std::string kFirstFamily = R"yaml(family: demo.scale
version: 1
parameters: {mode: [up, down], threads: {tune: [32, 64]}}
types: {Params: {header: params.h}}
arguments: [{name: y, out: f32, shape: [4]}, {name: p, scalar: Params}, {name: a, scalar: f32}]
source: scale.cu
steps:
  - {fill: y, value: 1}
  - {kernel: scale, args: [y, p, a, 2], grid: [1], block: [threads]}
cpu: emulated
)yaml";
const std::string kFirstManifest = R"yaml(families: [own]
architectures: [emulator]
instances: [{family: demo.scale, mode: up, threads: 32, static: {a: 2}, target: go}]
)yaml";
const std::string kHeader = "enum Op { kSum, kMax };\nstruct Params { float scale, shift; Op op; };\n";

struct Change {
  std::string from, to;
  std::string message;  // of `diff`
  bool breaks;
  bool is_refused;  // by the loader
};

TEST_CASE("a changed meaning is not compatible") {
  const Project project;
  project.write("own/scale/scale.cu", "#include \"params.h\"\n__global__ void scale(float*, Params, float, int) {}\n");
  const auto build_with = [&](const std::string& from, const std::string& to) {
    project.write("own/scale/family.yaml", replace_all(kFirstFamily, from, to));
    project.write("own/scale/params.h", replace_all(kHeader, from, to));
    project.write("kernels.yaml", replace_all(kFirstManifest, from, to));
    project.build();
  };
  build_with("go", "go");
  fs::rename(project / "kernels.accy", project / "old.accy");
  const uint64_t hash = read_bundle(project / "old.accy").entries.at("go").metadata.contract_hash;

  for (const Change& change : std::vector<Change>{
           {"scale, shift", "shift, scale", "scale (f32 at byte 0) became shift (f32 at byte 0)", true, true},
           {"kSum, kMax", "kMax, kSum", "{kMax = 0, kSum = 1}", true, true},
           {"mode: up", "mode: down", "the operation changed", true, true},
           {"{a: 2}", "{a: 3}", "a narrowed", true, true},
           {"version: 1", "version: 2", "version changed", true, true},
           {"[up, down]", "[down, up]", "up is no longer the default of mode", true, false},
           {"value: 1", "value: 5", "its steps", true, false},
           {"a, 2]", "a, 3]", "its steps", true, false},
           {"grid: [1]", "grid: [2]", "its grids", false, false},
           {"threads: 32", "threads: 64", "retuned", false, false},
           {"struct Params", "/* a comment */ struct Params", "no differences", false, false}}) {
    CAPTURE(change.to);
    build_with(change.from, change.to);
    const ProcessResult result = project.accy({"diff", "old.accy", "kernels.accy"});
    CHECK(result.status == change.breaks);
    check_mentions(result.output, {change.message});
    const auto load = [&] { Kernel(Bundle((project / "kernels.accy").string()).find("go"), Device("emulator"), hash); };
    if (change.is_refused) {
      CHECK_THROWS_WITH(load(), doctest::Contains("interface or meaning"));
    } else {
      CHECK_NOTHROW(load());
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
