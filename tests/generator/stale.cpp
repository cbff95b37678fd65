// Whatever can change a build's output is in its cache key and its depfile.
#include <accy/accy.hpp>
#include <algorithm>

#include "project.hpp"
#include "toolchain/depfile.hpp"

namespace accy::generator {
namespace {

// A native function that gives the value of VALUE.
class ValueProject : public Project {
 public:
  explicit ValueProject(const std::string& source, const std::string& options = "", const std::string& keys = "") {
    write("own/scale/family.yaml", concat(R"yaml(family: demo.scale
arguments: [{name: y, out: i32, shape: [1]}]
source: scale.cu
steps: [{kernel: value, grid: [1], block: [1]}]
cpu: {source: value.cpp, function: value, options: [)yaml",
                                          options, "]}\n", keys));
    write("own/scale/value.cpp", source + "\nvoid value(const accy::cpu::Context&, int* y) { *y = VALUE; }\n");
    write("own/scale/scale.cu", source + "\n__global__ void value(int* y) { *y = VALUE; }\n");
  }

  ProcessResult try_rebuild(const std::string& architecture = "cpu") const {
    return accy({"build", "kernels.yaml", "-o", "out/k.accy", "--depfile", "out/k.d", "--arch", architecture,
                 "--cpu-levels", "baseline"},
                environment);
  }

  std::string rebuild(const std::string& architecture = "cpu") const {
    const ProcessResult result = try_rebuild(architecture);
    REQUIRE_MESSAGE(result.status == 0, result.errors);
    return result.errors;
  }

  int value() const {
    rebuild();
    int y = 0;
    Kernel(Bundle((path() / "out/k.accy").string()), Device("cpu"), "demo.scale")(Span(&y, 1));
    return y;
  }

  bool depends_on(const fs::path& name) const {
    const auto is_it = [&](const std::string& listed) {
      return fs::exists(listed) && fs::equivalent(listed, path() / name);
    };
    return std::ranges::any_of(parse_depfile(read("out/k.d")), is_it);
  }

  // The value is 1 and cached. After `file` is written, it is 2. `watched` tells a build tool so.
  void check_change(const fs::path& file, const std::string& text, const fs::path& watched) const {
    CHECK(value() == 1);
    check_mentions(rebuild(), {"(0 compiler runs)"});
    CHECK(depends_on(watched));
    write(file, text);
    CHECK(value() == 2);
  }

  void write_script(const fs::path& name, const std::string& line) const {
    write(name, "#!/bin/sh\n" + line + '\n');
    fs::permissions(path() / name, fs::perms::owner_all);
  }

  // The bytes of a static library.
  std::string library(int result) const {
    write("scratch/h.cpp", concat("int helper() { return ", result, "; }"));
    REQUIRE(run_process({"sh", "-c", "c++ -fPIC -c h.cpp && rm -f h.a && ar rc h.a h.o"}, path() / "scratch").status ==
            0);
    return read("scratch/h.a");
  }

  Words environment;
};

const std::string kOne = "#define VALUE 1\n", kTwo = "#define VALUE 2\n";
const std::string kHelper = "int helper();\n#define VALUE helper()";
const std::string kOptional = "#if __has_include(\"extra/local.h\")\n#define VALUE 2\n#else\n#define VALUE 1\n#endif";

TEST_SUITE("inputs") {
  TEST_CASE("a linked library") {
    const ValueProject project(kHelper, "-Lfirst, '-Lwith space', -lh");
    project.write("own/scale/with space/libh.a", project.library(1));
    project.check_change("own/scale/with space/libh.a", project.library(2), "own/scale/with space/libh.a");
    CHECK(project.depends_on("own/scale"));
    project.write("own/scale/first/libh.a", project.library(3));
    CHECK(project.value() == 3);
  }

  TEST_CASE("an extra source and its header, named in an options file") {
    const Folder elsewhere;
    elsewhere.write("extra.cpp", "#include \"extra.h\"\nint helper() { return VALUE; }");
    elsewhere.write("last.cpp", "");
    elsewhere.write("extra.h", kOne);
    elsewhere.write("flags", concat("'", (elsewhere / "extra.cpp").string(), "' ", (elsewhere / "last.cpp").string()));
    const ValueProject project(kHelper, "'@" + (elsewhere / "flags").string() + "'");
    project.check_change(elsewhere / "extra.h", kTwo, elsewhere / "extra.h");
    CHECK(project.depends_on(elsewhere / "flags"));
    elsewhere.write("flags", "-Dhelper=__builtin_LINE -w");
    CHECK(project.value() == 3);
  }

  TEST_CASE("a compiler's wrapper, and what it reads") {
    ValueProject project("");
    project.environment = {"CXX=./wrapper -w"};
    project.write("flags", "-DVALUE=1");
    project.write_script("wrapper", concat("exec c++ $(cat '", (project / "flags").string(), "') \"$@\""));
    project.check_change("flags", "-DVALUE=2", "wrapper");
  }

  TEST_CASE("a header that __has_include asks for") {
    ValueProject(kOptional).check_change("own/scale/extra/local.h", "", "own/scale");
  }

  TEST_CASE("a header that a macro asks for") {
    const ValueProject project(with(kOptional, "__has_include(\"extra/local.h\")", "HAVE"), "",
                               R"yaml(defines: {HAVE: '__has_include("extra/local.h")'})yaml");
    project.check_change("own/scale/extra/local.h", "", "own/scale");
  }

  TEST_CASE("a system folder that is a link") {
    ValueProject project("#include <value.h>");
    project.environment = {"CPLUS_INCLUDE_PATH=the_current_one"};
    project.write("1/value.h", kOne);
    project.write("2/value.h", kTwo);
    for (const int version : {1, 2}) {
      fs::remove(project / "the_current_one");
      fs::create_directory_symlink(concat(version), project / "the_current_one");
      CHECK(project.value() == version);
    }
  }

  TEST_CASE("a new header that hides one of a relative CPATH") {
    ValueProject project("#include <value.h>");
    project.environment = {"CPATH=first:second"};
    project.write("second/value.h", kOne);
    project.write("first/other.h", "");
    project.check_change("first/value.h", kTwo, "first");
  }

  TEST_CASE("a new header that hides one of the system's") {
    const ValueProject project("#include <sysexits.h>\n#ifndef VALUE\n#define VALUE 1\n#endif", "",
                               "includes: [../common]");
    project.check_change("own/common/sysexits.h", kTwo, "own/common");
  }

  TEST_CASE("a header that is deleted just after the compiler read it") {
    ValueProject project("#include \"value.h\"");
    project.environment = {"CXX=./wrapper"};
    project.write("own/scale/value.h", kOne);
    project.write_script("wrapper", concat("c++ \"$@\" || exit\ncase \"$*\" in *unit.cpp*) rm '",
                                           (project / "own/scale/value.h").string(), "';; esac"));
    CHECK(project.value() == 1);
    const ProcessResult again = project.try_rebuild();
    CHECK(again.status == 1);
    check_mentions(again.errors, {"value.h"});
  }

  TEST_CASE("what cannot be listed is not cached") {
    const ValueProject project("#define NAME \"extra/local.h\"\n" + with(kOptional, "\"extra/local.h\"", "NAME"));
    CHECK(project.value() == 1);
    check_mentions(project.read("out/k.d"), {"k.accy.always:"});
    project.write("own/scale/extra/local.h", "");
    CHECK(project.value() == 2);
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("CUDA's compilers see options files and new headers") {
    const auto check_rebuilds = [](const ValueProject& project, const fs::path& file, const std::string& text) {
      project.rebuild("sm_90");
      const std::string before = project.read("out/k.accy");
      check_mentions(project.rebuild("sm_90"), {"(0 compiler runs)"});
      project.write(file, text);
      project.rebuild("sm_90");
      CHECK((project.read("out/k.accy") != before));
    };
    for (const char* keys : {"compiler: nvrtc", "compiler: nvcc"})
      check_rebuilds(ValueProject(kOptional, "", keys), "own/scale/extra/local.h", "");
    const ValueProject project("", "", "compiler: nvcc\noptions: [--options-file=flags]");
    project.write("own/scale/flags", "-DVALUE=1");
    check_rebuilds(project, "own/scale/flags", "-DVALUE=2");
  }
}

}  // namespace
}  // namespace accy::generator
