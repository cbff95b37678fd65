// From manifests and family files to entries, with no compiler.
#include <ranges>

#include "bundle/partial_program.hpp"
#include "derive/entries.hpp"
#include "failure.hpp"
#include "project.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("reading");

std::vector<schema::EntryT> entries_of(const std::string& instances, const std::string& family = kScaleFamily) {
  const Project project;
  project.write("own/scale/family.yaml", family);
  project.write("kernels.yaml", "families: [own]\ninstances:\n" + instances);
  Problems problems;
  Catalog catalog;
  std::vector<DerivedEntry> derived =
      derive_entries(read_manifests({project / "kernels.yaml"}, problems), {catalog, {}}, problems);
  problems.fail_if_any();
  std::vector<schema::EntryT> entries;
  entries.reserve(derived.size());
  for (DerivedEntry& each : derived) entries.push_back(std::move(each.entry.metadata));
  return entries;
}

schema::EntryT entry_of(const std::string& keys, const std::string& family = kScaleFamily) {
  return entries_of("- {family: demo.scale, " + keys + "}", family).at(0);
}

std::string targets_of(const std::string& instances, const std::string& family = kScaleFamily) {
  Words targets;
  for (const schema::EntryT& entry : entries_of(instances, family)) targets.push_back(entry.target);
  return replace_all(join(targets, " "), "demo.scale_", "");
}

void check_refused(const std::string& instances, const Words& parts, const std::string& family = kScaleFamily) {
  check_fails([&] { entries_of(instances, family); }, parts);
}

const std::string kWithVariants =
    replace_all(kScaleFamily, "arguments:", R"(  variant: {values: [plain, tiled], tune: true}
  tile: {default: 4, tune: [2, 4, 8], when: variant == tiled}
tune_require: [tile * threads <= 1024]
arguments:)");

TEST_CASE("lists sweep, and an instance given twice is built once") {
  CHECK(targets_of("- family: demo.scale") == "256_f32");
  CHECK(targets_of(
            "- {family: demo.scale, threads: [064, 64], dtype: [f64, f32]}\n- {family: demo.scale, threads: '64'}") ==
        "64_f32 64_f64");
  CHECK(targets_of(
            "- {family: demo.scale, threads: tune, dtype: [f32, f64], exclude: [{dtype: f64, threads: [128, 512]}]}") ==
        "128_f32 256_f32 256_f64 512_f32");
  CHECK(targets_of("- {family: demo.scale, static: {n: [8, 9]}, target: 'fixed.n{n}'}") == "fixed.n8 fixed.n9");
}

TEST_CASE("a parameter is dropped where it does not apply, and candidates where they are not allowed") {
  CHECK(targets_of("- {family: demo.scale, variant: tune, tile: tune}", kWithVariants) ==
        "256_f32 256_f32_variant_tiled 256_f32_variant_tiled_tile_2");
  CHECK(targets_of("- {family: demo.scale, variant: tiled, tile: 8}", kWithVariants) == "256_f32_variant_tiled_tile_8");
  check_refused("- {family: demo.scale, tile: 8}", {"kernels.yaml:3:30", "only when variant == tiled"}, kWithVariants);
  check_refused("- {family: demo.scale, variant: tiled, threads: 1024, tile: tune}", {"none of these candidates"},
                kWithVariants);
}

TEST_CASE("one run reports every error, each with its place and what is allowed") {
  check_refused(
      R"(- family: demo.scael
- family: demo.scale
  dtype: [f23, f64]
  thread: 64
- {family: demo.scale, threads: [1.5, 99999999999999999999, 100, 2048]}
- {family: demo.scale, dtype: tune, threads: []}
- {famly: demo.scale}
- {family: demo.scale, static: {m: 1, n: -1}}
- {family: demo.scale, profile: {n: {min: 9, max: 8}}}
- {family: demo.scale, target: "a b"}
)",
      {"14 errors", ":3:11: unknown family 'demo.scael'; did you mean 'demo.scale'?",
       ":5:11: unknown dtype 'f23'; did you mean 'f32'? (allowed: f32, f64)",
       ":6:3: in an instance of demo.scale, unknown key 'thread'; did you mean 'threads'?",
       ":7:34: threads must be an integer, not '1.5'", "overflows 64 bits",
       ":7:61: threads is 100, but demo.scale requires threads % 32 == 0", ":7:66: threads is 2048",
       "dtype of demo.scale is not tunable", "threads has no value", ":9:4: unknown key 'famly'", "unknown scalar 'm'",
       "n is -1, out of range (allowed: 0 to 2147483647)", "the range 9 to 8", "the target 'a b'"});
}

TEST_CASE("the mistakes of family files are counted once, and make no family unknown") {
  const Project project;
  project.write("own/scale/family.yaml", "{family: demo.scale, arguments: []}");
  project.write("own/other/family.yaml", "{family: demo.other, arguments: []}");
  const std::string errors = project.accy(Project::build_command({})).errors;
  check_mentions(errors, {"4 errors:", "source", "steps"});
  CHECK(errors.find("errors:") == errors.rfind("errors:"));
  CHECK(errors.find("unknown family") == std::string::npos);
}

TEST_CASE("two instances cannot share a name") {
  check_refused("- {family: demo.scale}\n- {family: demo.scale, static: {n: 8}}",
                {":4:3", ":3:3", "static n 8", "both named demo.scale_256_f32"});
  check_refused("- {family: demo.scale, target: a.b}\n- {family: demo.scale, target: a_b}", {"both named a_b"});
}

TEST_CASE("too large a sweep is refused before it is expanded") {
  Words numbers;
  for (int i = 1; i <= 2000; ++i) numbers.push_back(std::to_string(i));
  const std::string list = '[' + join(numbers, ",") + ']';
  check_refused(concat("- {family: demo.scale, threads: ", list, ", static: {n: ", list, ", a: ", list, "}}"),
                {"limit of 50000 instances"});
}

std::string repeated(const std::string& item, size_t count) { return '[' + join(Words(count, item), ", ") + ']'; }

TEST_CASE("what would multiply the work has a limit") {
  check_refused("- {family: demo.scale, exclude: " + repeated("{threads: 32}", 1001) + '}', {"limit of 1000 items"});
  check_refused("- {family: demo.scale, threads: " + repeated("tune", 17'000) + '}', {"limit of 50000 instances"});
  check_refused("- family: demo.scale", {"limit of 10000 values"}, kScaleFamily + "options: " + repeated("a", 10'000));
  std::string parameters = "parameters:\n";
  for (int i = 0; i < 63; ++i) parameters += concat("  p", i, ": 1\n");
  check_refused("- family: demo.scale", {"limit of 64"}, with(kScaleFamily, "parameters:\n", parameters));
}

TEST_CASE("a fault that a sweep repeats is met once, and hides no later one") {
  const Project project;
  project.write("own/scale/family.yaml", with(with(kScaleFamily, "emulated", "{source: scale.cu, function: f}"),
                                              "a, scalar: dtype", "a, scalar: P") +
                                             "types: {P: {header: scale.cu}}");
  project.write("kernels.yaml",
                "families: [own]\ninstances:\n- {family: demo.scale, threads: " + repeated("64", 20'000) +
                    "}\n- {family: demo.scale, threads: 32, exclude: {threads: 32}}");
  const ProcessResult result = project.accy(Project::build_command({"--arch", "cpu", "-v"}));
  check_mentions(result.errors, {"2 errors", "leaves nothing"});
  const Words lines = split(result.errors, '\n');
  CHECK(std::ranges::count(lines, "compiling demo.scale for its debug information") == 1);
}

TEST_CASE("a parameter has short forms") {
  const auto family = [](const std::string& parameter) {
    return with(kScaleFamily, "arguments:", "  p: " + parameter + "\narguments:");
  };
  for (const char* parameter : {"4", "[4, 8]", "{tune: [4, 8]}"}) {
    CHECK(targets_of("- {family: demo.scale, p: [4, 8]}", family(parameter)) == "256_f32 256_f32_p_8");
  }
  CHECK(targets_of("- {family: demo.scale, p: tune}",
                   with(family("{tune: [fast, slow]}"), "% 32 == 0", "> 0 && p != slow")) == "256_f32");
  check_refused("- family: demo.scale", {"min and max are for integers"}, family("{default: 0.5, max: 1}"));
}

TEST_CASE("an inlined family cannot write an `in` buffer") {
  check_refused("- family: demo.scale", {"writes y, but x is an `in` buffer"},
                with(kScaleFamily, "cpu:", "  - {family: demo.scale, args: [x, y, n, a]}\ncpu:"));
}

TEST_CASE("fingerprints follow shapes and bounds, and interfaces the call") {
  const schema::EntryT plain = entry_of(""), tuned = entry_of("threads: 64"), wide = entry_of("dtype: f64");
  const schema::EntryT narrow = entry_of("profile: {n: {max: 99, axis: samples}}"), fixed = entry_of("static: {n: 8}");
  CHECK(tuned.shape_fingerprint == plain.shape_fingerprint);
  CHECK(wide.shape_fingerprint == plain.shape_fingerprint);
  CHECK(narrow.shape_fingerprint != plain.shape_fingerprint);
  CHECK(narrow.family_fingerprint == plain.family_fingerprint);
  CHECK(narrow.arguments[2]->axis == "samples");
  CHECK(tuned.interface_hash == plain.interface_hash);
  CHECK(narrow.interface_hash == plain.interface_hash);
  CHECK(wide.interface_hash != plain.interface_hash);
  CHECK(fixed.interface_hash != plain.interface_hash);
  CHECK(fixed.operation_interface_hash == plain.interface_hash);
  CHECK(fixed.program->code.empty());

  CHECK(entry_of("", with(kScaleFamily, "[n]}", "[(size)]}") + "let: {size: n}").interface_hash ==
        plain.interface_hash);
  CHECK(entry_of("", with(kScaleFamily, "[n]}", "[n + 1]}")).interface_hash != plain.interface_hash);
  CHECK(entry_of("", with(kScaleFamily, "name: x,", "name: z,")).interface_hash != plain.interface_hash);
}

TEST_CASE("a parameter that shapes the call is never tunable") {
  CHECK(operation_of(entry_of("")) == "dtype=f32");
  CHECK(operation_of(entry_of("", with(kScaleFamily, "out: dtype, shape: [n]", "out: dtype, shape: [n / threads]"))) ==
        "dtype=f32,threads=256");
}

TEST_CASE("repeats and conditions are settled at build time") {
  const schema::EntryT entry = entry_of("", with(kScaleFamily, "cpu:", R"(  - for: {pass: [0, 1, 2]}
    steps:
      - {kernel: "pass<{twice}>", when: pass != 1, grid: [1], block: [1], args: [y, "null", u64(n)]}
let: {twice: 2 * pass}
cpu:)"));
  REQUIRE(entry.kernels->steps.size() == 3);
  CHECK(entry.kernels->steps[0]->name == "scale<float, 256>");
  CHECK(entry.kernels->steps[1]->name == "pass<0>");
  CHECK(entry.kernels->steps[2]->name == "pass<4>");
}

TEST_CASE("a call runs the first case that holds, with its group's names") {
  const schema::EntryT entry = entry_of("", with(kScaleFamily, "cpu:", R"(  - when: n > 0
    cases:
      - {when: dtype == f64, fill: missing}
      - {when: n < 10, kernel: tiny, grid: 1, block: 1}
      - when: n < 100
        let: {twice: 2 * size, size: 3}
        steps: [{kernel: "small<{twice}>", grid: 1, block: 1}, {kernel: "again<{size}>", grid: 1, block: 1}]
      - otherwise: {for: {i: [1, 2]}, let: {size: 10 * i}, steps: {kernel: "large<{size}>", grid: 1, block: 1}}
  - cases: [{when: dtype == f32, kernel: last, grid: 1, block: 1}, {when: missing, fill: y}]
cpu:)"));
  const auto steps_for = [&](int64_t n) {
    const PartialProgram slots(entry, {1, 1, n, 0}, nullptr);
    Words names;
    for (const auto& step : entry.kernels->steps | std::views::drop(1)) {
      if (slots.value(step->when) == 1) names.push_back(step->name);
    }
    return join(names, " ");
  };
  CHECK(steps_for(0) == "last");
  CHECK(steps_for(9) == "tiny last");
  CHECK(steps_for(10) == "small<6> again<3> last");
  CHECK(steps_for(100) == "large<10> large<20> last");
}

TEST_CASE("any zero fills a buffer of halves") {
  for (const std::string zero : {"0", "0.0", "1 - 1"}) {
    const schema::EntryT entry = entry_of(
        "", with(with(kScaleFamily, "out: dtype", "out: f16"), "cpu:", "  - {fill: y, value: " + zero + "}\ncpu:"));
    CHECK(entry.kernels->steps.back()->operands.at(1).type() == ACCY_U8);
  }
}

TEST_CASE("a faulty family file is named with its line") {
  const std::vector<std::array<std::string, 3>> faults{
      {"summary:", "sumary:", "family.yaml:2:1: in a family file, unknown key 'sumary'; did you mean 'summary'?"},
      {"scalar: u32", "scalar: u31", "family.yaml:10:23: in `u31`, the name 'u31' is not defined here; did you mean"},
      {"name: x,", "name: y,", "family.yaml:9:12: the name 'y' is also used on line 8"},
      {"name: x,", "name: 'x; y',", "family.yaml:9:12: a name must be"},
      {"in: dtype, shape: [n]", "in: dtype", "needs the key 'shape'"},
      {"in: dtype,", "in: dtype, out: dtype,", "exactly one of"},
      {"in: dtype,", "in: dtype, align: 24,", "power of two"},
      {"in: dtype,", "in: dtype, may_alias: [q],", "unknown buffer 'q'"},
      {"shape: [n]", "shape: [a]", "needs an integer, not a float"},
      {"[\"ceil_div(n, threads)\"]", "[ceil_div(n, threads)]",
       "family.yaml:17:12: `ceil_div(n` ends where ')' should follow; inside [ ]"},
      {"scale.cu", "missing.cu", "family.yaml:14:9: there is no file"},
      {"{threads}>", "{n}>", "`n` is needed at build time"},
      {"{threads}>", "{threads}>; int evil", "is not a C++ name"},
      {"- kernel:", "- kernl:", "did you mean 'kernel'?"},
      {"cpu:", "  - fill: x\ncpu:", "x is an `in` buffer"},
      {"cpu:", "  - {for: {i: n}, steps: [{fill: y}]}\ncpu:", "`n` is known only at run time"},
      {"cpu:", "  - {for: {i: [0, sm_count]}, steps: [{fill: y}]}\ncpu:", "`sm_count` is known only at run time"},
      {"cpu:", "  - cases: [{fill: y}]\ncpu:", "a case needs `when`"},
      {"cpu:", "  - cases: [{otherwise: {fill: y}}, {when: n > 1, fill: y}]\ncpu:", "must be the last case"},
      {"cpu:", "  - cases: [{otherwise: {fill: y}, when: n > 1}]\ncpu:", "unknown key 'when'"},
      {"cpu:", "  - {let: {n: 1}, steps: {fill: y}}\ncpu:", "the name 'n' already has a meaning"},
      {"cpu:", "  - {let: {k: 1}, steps: {fill: y}}\n  - {fill: y, count: k}\ncpu:", "'k' is not defined here"},
      {"cpu:", "constants: {missing.h: {k: 1}}\ncpu:", "there is no file"},
      {"a, scalar: dtype}", "a, scalar: dtype, max: k}\nconstants: {scale.cu: {k: 1}}",
       "the constant 'k' can be read only"},
      {"emulated", "{source: scale.cu, function: f, workspace: [x]}", "sized by numbers, but `x` is not one"},
      {"emulated", "{source: scale.cu, function: f, workspace: n, scratch: {name: s, type: u8, shape: n}}", "not both"},
      {"cpu:", "  - family: demo.scale\ncpu:", "deeper than the limit"},
      {"cpu:", "  - {family: demo.scale, args: [y]}\ncpu:", "takes 4 arguments, not 1"},
      {"cpu:", "defines: {A: \"1\\n#include <x>\"}\ncpu:", "one line"},
      {"cpu:", "  - fill: {buffer: y}\ncpu:", "write it like {fill: y, value: 0}"},
      {"cpu:", "  - {copy: x, symbol: w}\ncpu:", "write it like {copy: weights, to:"},
      {"cpu:", "scratch: {sums: {type: f32}}\ncpu:", "write it like scratch: [{name:"},
      {"cpu:", "types: {P: p.h}\ncpu:", "write it like Params: {cpp:"},
      {"cpu: emulated", "cpu: scale_on_cpu", "cpu: {source: saxpy.cpp, function: saxpy}"},
      {"cpu: emulated", "cpu: emulate", "did you mean 'emulated'?"}};
  for (const auto& [from, to, message] : faults)
    check_refused("- family: demo.scale", {message}, with(kScaleFamily, from, to));
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
