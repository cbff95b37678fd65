// A struct means the same to the kernel, the bundle and the application.
#include "bundle/contents.hpp"
#include "project.hpp"

namespace accy::generator {
namespace {

const std::string kStructFamily = R"yaml(family: demo.scale
types: {Params: {header: params.h}}
arguments: [{name: y, out: f32, shape: [1]}, {name: p, scalar: Params}]
source: scale.cu
steps: [{kernel: scale, grid: [1], block: [1]}]
cpu: emulated
)yaml";

const std::string kEveryKind = R"(#include <cuda_fp16.h>
enum class Op : short { Sum, Max = 3 };
struct Base { int id; };
class Secret { float hidden; public: unsigned open; };
struct Params : Base {
  float2 scale;
  __half gain;
  Op op;
  Secret secret;
  unsigned low : 3, high : 5;
  const double* table;
  union { int whole; float real; };
  struct { bool used; } rows[3];
  unsigned char cells[2][4];
  static constexpr int kNone = 0;
};)";

class StructProject : public Project {
 public:
  explicit StructProject(const std::string& header, const std::string& keys = "", const std::string& prologue = "") {
    write("own/scale/family.yaml", kStructFamily + keys);
    write("own/scale/params.h", "#pragma once\n" + header + '\n');
    write("own/scale/scale.cu", prologue + "\n#include \"params.h\"\n__global__ void scale(float*, Params) {}\n");
  }
};

std::string fields_of(const Project& project) {
  const Contents contents = read_bundle(project / "kernels.accy");
  Words fields;
  for (const auto& field : contents.entries.at("demo.scale").metadata.structs.at(0)->fields) {
    fields.push_back(concat(field->name, ' ', field->type, " @", field->bit_offset));
  }
  return join(fields, "; ");
}

void check_fields(const std::string& architecture, const std::string& keys) {
  const StructProject project(kEveryKind, keys);
  CHECK(project.build({"--arch", architecture}).find("warning") == std::string::npos);
  CHECK(fields_of(project) ==
        "id i32 @0; scale.x f32 @64; scale.y f32 @96; gain f16 @128; op enum of 2 bytes {Sum = 0, Max = 3} @144; "
        "secret.hidden f32 @160; secret.open u32 @192; low u32:3 @224; high u32:5 @227; table pointer to f64 @256; "
        "whole i32 @320; real f32 @320; rows[2].used bool @368; cells[1][3] u8 @432");
}

void check_macros_are_refused(const std::string& architecture) {
  const Words options{"--arch", architecture};
  const std::string header = "#ifndef REAL\n#define REAL float\n#endif\nstruct Params { REAL start, step; };";
  StructProject(header, "defines: {REAL: int}").build_fails({"family.yaml", "its header alone"}, options);
  StructProject(header, "", "#define REAL int").build_fails({"family.yaml", "its header alone"}, options);
  StructProject(header, "defines: {REAL: float}").build(options);
  // It fits in the padding, so no size or offset changes.
  StructProject("struct Params { double a; int b;\n#ifdef EXTRA\nint extra;\n#endif\n};", "options: [-DEXTRA]")
      .build_fails({"family.yaml:2:", "no more fields became extra"}, options);
}

TEST_SUITE("native") {
  TEST_CASE("the host's compiler gives a native family's fields") {
    const StructProject project("struct Params { short count; double* table; unsigned low : 3; };");
    project.write("own/scale/family.yaml", with(kStructFamily, "emulated", "{source: cpu.cpp, function: scale}"));
    project.write("own/scale/cpu.cpp",
                  "#include \"params.h\"\nvoid scale(const accy::cpu::Context&, float*, Params) {}");
    project.build(kWithoutToolkit);
    CHECK(fields_of(project) == "count i16 @0; table pointer to f64 @64; low u32:3 @128");
  }
}

TEST_SUITE("building") {
  TEST_CASE("a bundle records a struct's fields") { check_fields("emulator", ""); }
  TEST_CASE("unusual fields pass their checks") {
    StructProject(
        "struct A { int n; };\nstruct Params : A { float n; volatile int v; char16_t c; wchar_t w; int N; };\n#define "
        "N 4")
        .build();
  }
  TEST_CASE("a macro cannot change a struct") { check_macros_are_refused("emulator"); }
}

TEST_SUITE("cuda") {
  TEST_CASE("either CUDA compiler gives the fields, whatever its options") {
    for (const char* keys : {"options: [-Xptxas=-O3, --dopt=on]", "compiler: nvcc\noptions: [-lineinfo]"})
      check_fields("sm_90", keys);
  }

  TEST_CASE("neither a macro nor the architecture can change a struct on a GPU") {
    check_macros_are_refused("sm_90");
    StructProject("struct Params {\n#if __CUDA_ARCH__ >= 800\nint a;\n#else\nfloat a;\n#endif\n};")
        .build_fails({"its header alone"}, {"--arch", "sm_75,sm_90"});
    StructProject("struct Params {\n#ifdef __CUDA_ARCH__\nint a : 4, b : 28;\n#else\nint b : 28, a : 4;\n#endif\n};")
        .build_fails({"its header alone"}, {"--arch", "sm_90"});
  }
}

TEST_SUITE("headers") {
  TEST_CASE("a typed header refuses another struct of the same size") {
    const StructProject project("class Params { float scale; int count; };");
    project.build({"--header", "k.hpp"});
    const auto compiles_with = [&](const std::string& members) {
      project.write("own/scale/params.h", "class Params { " + members + " };");
      return run_process({"c++", "-std=c++17", "-Wall", "-Werror", "-fsyntax-only", "-I",
                          fs::path(SOURCE_FOLDER) / "loader/include", "-include", "k.hpp", "-xc++", "/dev/null"},
                         project.path())
                 .status == 0;
    };
    CHECK(compiles_with("float scale; int count;"));
    for (const char* members : {"int count; float scale;", "int scale; int count;", "float scale; unsigned count;"})
      CHECK_MESSAGE(!compiles_with(members), members);
  }
}

}  // namespace
}  // namespace accy::generator
