#include "compile/toolchain.hpp"

#include <accy/accy.h>
#include <glob.h>

#include <algorithm>
#include <cstdio>

#include "support/resources.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

constexpr int kOldestToolkit = 12000;
constexpr int kOldestNvrtc = 12090;

std::string ask(std::vector<std::string> command, const std::string& question) {
  command.push_back(question);
  const ProcessResult answer = run_process(command, {}, {"LC_ALL=C"});
  if (answer.status != 0) fail('`', join(command, " "), "` failed:\n", answer.errors);
  return answer.output + answer.errors;
}

// The rest of the last line that has `label`.
std::string after(const std::string& text, std::string_view label) {
  const size_t found = text.rfind(label);
  if (found == std::string::npos) return {};
  const size_t start = found + label.size();
  return text.substr(start, text.find('\n', start) - start);
}

fs::path default_cuda_root() {
  const fs::path nvcc = find_program("nvcc");
  const fs::path beside_nvcc = nvcc.empty() ? nvcc : fs::canonical(nvcc).parent_path().parent_path();
  for (const fs::path& root : {fs::path(environment_variable("CUDA_HOME")), fs::path(environment_variable("CUDA_PATH")),
                               beside_nvcc, fs::path("/usr/local/cuda")}) {
    if (!root.empty() && !find_program(root / "bin/fatbinary").empty()) return root;
  }
  fail(
      "CUDA architectures need the CUDA Toolkit, and none is in CUDA_HOME, CUDA_PATH, PATH or /usr/local/cuda.\n"
      "Install it (https://developer.nvidia.com/cuda-downloads, or conda-forge's cuda-toolkit) or pass --cuda-root.\n"
      "To build host code alone, pass --arch cpu.");
}

// NVIDIA's installers, conda and Debian each lay the toolkit out in their own way.
fs::path find_in_toolkit(const fs::path& root, const std::string& pattern) {
  std::string literal_root;
  for (const char c : root.string()) literal_root += concat(c == '/' ? "" : "\\", c);
  glob_t matches{};
  const bool found = glob(concat(literal_root, '/', pattern).c_str(), GLOB_BRACE, nullptr, &matches) == 0;
  fs::path path = found ? matches.gl_pathv[0] : "";
  globfree(&matches);
  return path;
}

}  // namespace

CudaToolkit CudaToolkit::find(const fs::path& chosen_root) {
  const fs::path root = fs::absolute(chosen_root.empty() ? default_cuda_root() : chosen_root);
  CudaToolkit toolkit;
  toolkit.include_folder = find_in_toolkit(root, "{include,targets/*/include}/cuda_fp16.h").parent_path();
  for (const fs::path& part : {root / "bin/fatbinary", root / "bin/nvcc"}) {
    if (find_program(part).empty())
      fail("there is no CUDA Toolkit in ", root.string(), ": ", part.string(), " is missing");
  }
  if (toolkit.include_folder.empty()) fail("the CUDA Toolkit in ", root.string(), " has no headers (cuda_fp16.h)");

  toolkit.version = after(ask({root / "bin/fatbinary"}, "--version"), ", V");
  int major = 0, minor = 0;
  std::sscanf(toolkit.version.c_str(), "%d.%d", &major, &minor);
  toolkit.release = 1000 * major + 10 * minor;
  if (toolkit.release < kOldestToolkit)
    fail("the CUDA Toolkit in ", root.string(), " is version ", toolkit.version, "; accy needs 12.0 or later");
  toolkit.fatbinary = {{root / "bin/fatbinary"}, "fatbinary " + toolkit.version};
  toolkit.nvcc = {{root / "bin/nvcc"}, "nvcc " + toolkit.version};

  const fs::path library =
      find_in_toolkit(root, concat("{lib64,lib,targets/*/lib,lib/*-linux-gnu}/libnvrtc.so.", major));
  if (!library.empty() && toolkit.release >= kOldestNvrtc) {
    toolkit.nvrtc = {{own_program(), "nvrtc", library},
                     concat("nvrtc ", toolkit.version, ' ', fs::file_size(library), " accy ", accy_version())};
  }
  return toolkit;
}

void CudaToolkit::check(const Architectures& architectures, Problems& problems) const {
  const std::vector<std::string> known = split(ask(nvcc.command, "--list-gpu-code"), '\n');
  for (const auto& [architecture, place] : architectures) {
    if (architecture.is_cuda() && std::ranges::count(known, concat("sm_", architecture.capability)) == 0) {
      // The nearest name is another GPU's, and so no help.
      problems.add(concat(place, ": unknown architecture '", architecture.name(), "' for CUDA ", version, " (allowed: ",
                          join(known, ", "), "). Use another toolkit, or choose with `architectures` or --arch."));
    }
  }
}

HostCompiler HostCompiler::find(const std::string& program, const std::vector<std::string>& options) {
  std::vector<std::string> command{program};
  if (program.empty()) {
    // CXX may hold a launcher or flags as well.
    const std::string chosen = environment_variable("CXX");
    command = find_program(chosen).empty() ? split(chosen, ' ') : std::vector{chosen};
    if (command.empty()) command = {"c++"};
  }
  const fs::path path = find_program(command[0]);
  if (path.empty())
    fail("host code needs a C++20 compiler, and there is no program '", command[0],
         "'. Install g++, or pass --host-compiler.");
  command[0] = path;

  const std::string about = ask(command, "-v");
  const std::string target = after(about, "Target: ");
  const bool is_clang = about.find("clang version ") != std::string::npos;
  std::string version = is_clang ? "clang " + after(about, "clang version ") : "gcc " + after(about, "gcc version ");
  version.erase(version.find_last_not_of(' ') + 1);
  if (target.empty()) fail(path.string(), " is neither GCC nor Clang");
  return {{command, concat(version, ' ', target, ' ', join({command.begin() + 1, command.end()}, " "))},
          version,
          split(target, '-')[0],
          options};
}

std::string HostCompiler::library_flag(const std::string& name) const {
  std::vector<std::string> command = tool.command;
  command.insert(command.end(), options.begin(), options.end());
  const std::string archive = concat("lib", name, ".a");
  // The answer is a path if the file was found, and otherwise the bare name.
  return ask(command, "-print-file-name=" + archive).starts_with(archive) ? "-l" + name : "-l:" + archive;
}

}  // namespace accy::generator
