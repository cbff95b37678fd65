#include <future>

#include "scale.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("cache");

// Native code, which compiles sooner than the emulator's.
class CachedProject : public Project {
 public:
  explicit CachedProject(const fs::path& cache) : options{"--arch", "cpu", "--cache-dir", cache, "-v"} {
    for (const std::string name : {"scale", "other"}) {
      write("own/" + name + "/family.yaml",
            with(with(kScaleFamily, "demo.scale", "demo." + name), "emulated", "{source: cpu.cpp, function: scale}"));
      write("own/" + name + "/scale.cu", kScaleSource);
      write("own/" + name + "/cpu.cpp", "// " + name + R"(
#include "offset.h"
void scale(const accy::cpu::Context&, float* y, const float* x, unsigned n, float a) {
  while (n-- > 0) y[n] = a * x[n] + OFFSET;
})");
      write("own/" + name + "/offset.h", "#define OFFSET 1\n");
    }
    write("kernels.yaml", read("kernels.yaml") + "  - family: demo.other\n");
  }

  bool compiles(const std::string& family) const {
    return build(options).find("compiling " + family) != std::string::npos;
  }

  Words options;
};

std::vector<fs::path> files_in(const Folder& cache) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& item : fs::recursive_directory_iterator(cache.path())) {
    if (item.is_regular_file()) files.push_back(item);
  }
  return files;
}

TEST_CASE("the cache follows contents, whatever the folder or the time stamps") {
  const Folder cache;
  const CachedProject first(cache.path()), second(cache.path());
  CHECK(first.compiles("demo.scale"));
  CHECK_FALSE(second.compiles("demo."));
  CHECK(first.read("kernels.accy") == second.read("kernels.accy"));

  const auto time = fs::last_write_time(second / "own/scale/offset.h");
  second.write("own/scale/offset.h", "#define OFFSET 5\n");
  fs::last_write_time(second / "own/scale/offset.h", time);
  CHECK_FALSE(second.compiles("demo.other"));
  CHECK(run_scale(second / "kernels.accy", "cpu") == std::vector<float>{7, 25});
  CHECK_FALSE(first.compiles("demo."));
  CHECK(run_scale(first / "kernels.accy", "cpu") == std::vector<float>{3, 21});
}

TEST_CASE("a new header that hides an old one is seen") {
  const Folder cache;
  const CachedProject project(cache.path());
  project.write("own/scale/family.yaml", project.read("own/scale/family.yaml") + "includes: [../common]\n");
  fs::remove(project / "own/scale/offset.h");
  project.build(project.options);
  project.write("own/scale/offset.h", "#define OFFSET 5\n");
  project.build(project.options);
  CHECK(run_scale(project / "kernels.accy", "cpu") == std::vector<float>{7, 25});
}

TEST_CASE("concurrent builds share the cache, and a damaged entry is rebuilt") {
  const Folder cache;
  const CachedProject first(cache.path()), second(cache.path());
  auto other =
      std::async(std::launch::async, [&] { return second.accy(Project::build_command(second.options)).status; });
  first.build(first.options);
  REQUIRE(other.get() == 0);
  const std::string bundle = first.read("kernels.accy");
  CHECK(second.read("kernels.accy") == bundle);

  bool truncates = false;
  for (const fs::path& file : files_in(cache)) {
    std::string bytes = read_file(file);
    bytes[bytes.size() / 2] ^= 1;
    truncates = !truncates;
    write_file(file, truncates ? bytes.substr(0, 5) : bytes);
  }
  CHECK(first.compiles("demo.scale"));
  CHECK(first.read("kernels.accy") == bundle);
  CHECK_FALSE(first.compiles("demo."));
}

TEST_CASE("the cache keeps to its size, and deletes only its own files") {
  const Folder cache;
  const CachedProject project(cache.path());
  cache.write("notes.txt", "mine");
  REQUIRE(project.accy(Project::build_command(project.options), {"ACCY_CACHE_SIZE=40K"}).status == 0);
  uintmax_t total = 0;
  for (const fs::path& file : files_in(cache)) total += fs::file_size(file);
  CHECK(total > 10'000);
  CHECK(total <= 40 * 1024 + 4);
  CHECK(cache.read("notes.txt") == "mine");
}

TEST_CASE("a cache that cannot be written only costs time") {
  const Folder folder;
  folder.write("a file", "");
  const CachedProject project(folder / "a file");
  CHECK(project.compiles("demo.scale"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
