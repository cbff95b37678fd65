#include "toolchain/toolchain.hpp"

#include <accy/accy.h>
#include <glob.h>

#include <algorithm>
#include <cstdio>
#include <future>

#include "support/process.hpp"
#include "support/resources.hpp"
#include "support/text.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {
namespace {

constexpr int kOldestToolkit = 12000;
constexpr int kOldestNvrtc = 12090;

using Words = std::vector<std::string>;

ProcessResult run_with(Words command, const Words& more) {
  command.insert(command.end(), more.begin(), more.end());
  // Clang prints its working folder.
  return run_process(command, "/", compiler_environment());
}

std::string ask(const Words& command, const Words& question) {
  const ProcessResult answer = run_with(command, question);
  if (answer.status != 0) fail('`', join(command, " "), ' ', join(question, " "), "` failed:\n", answer.errors);
  return answer.output + answer.errors;
}

// The rest of the last line that has `label`.
std::string after(const std::string& text, std::string_view label) {
  const size_t found = text.rfind(label);
  if (found == std::string::npos) return {};
  const size_t start = found + label.size();
  return text.substr(start, text.find('\n', start) - start);
}

bool is_toolkit(const fs::path& root) { return !find_program(root / "bin/fatbinary").empty(); }

// The commands that nvcc would run, with the same names in each run.
const Words kNvccDryRun{"--dryrun", "--keep", "-x", "cu", "-ptx", "/dev/null"};

// The toolkit's root, and the nvcc to run.
std::pair<fs::path, fs::path> locate_toolkit(const fs::path& chosen_root) {
  const auto at = [](const fs::path& root) { return std::pair(fs::absolute(root), fs::absolute(root / "bin/nvcc")); };
  if (!chosen_root.empty()) return at(chosen_root);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const fs::path root = environment_variable(variable);
    if (root.empty()) continue;
    if (!is_toolkit(root))
      fail(variable, " is ", root.string(),
           ", but there is no CUDA Toolkit there: bin/fatbinary is missing. Correct or unset it.");
    return at(root);
  }
  // In the Python package the program is accy/bin/accy, and the extra `cuda` puts NVIDIA's packages beside that folder.
  const fs::path wheels = own_program().parent_path().parent_path().parent_path() / "nvidia/cu13";
  if (is_toolkit(wheels)) return at(wheels);
  if (const fs::path nvcc = find_program("nvcc"); !nvcc.empty()) {
    const fs::path real = fs::canonical(nvcc), above = real.parent_path().parent_path();
    if (real.filename() == "nvcc" && is_toolkit(above)) return {above, real};
    // A wrapper, or a compiler cache under nvcc's name. The real one says where it is even if it then fails.
    const fs::path root = fs::path(after(run_with({nvcc}, kNvccDryRun).errors, "#$ _HERE_=")).parent_path();
    if (root.empty() || !is_toolkit(root))
      fail(nvcc.string(), " does not lead to a CUDA Toolkit. Name one with --cuda-root or CUDA_HOME.");
    return {root, nvcc};
  }
  if (is_toolkit("/usr/local/cuda")) return at("/usr/local/cuda");
  fail("CUDA source needs the CUDA compiler, for a GPU and also for `emulator` and `cpu: emulated`, and none is in\n",
       "CUDA_HOME, CUDA_PATH, PATH or /usr/local/cuda. It needs no GPU. If pip installed accy, install it again with "
       "the\n",
       "extra `[cuda]`. Otherwise, to install NVIDIA's packages from PyPI, run\n\n",
       "  python3 -m pip install --target ~/cuda 'cuda-toolkit[nvcc,nvvm,crt,nvrtc,cudart,cccl]==13.0.2'\n",
       "  export CUDA_HOME=~/cuda/nvidia/cu13\n\n",
       "Families with native CPU code, as the built-in ones have, need no CUDA compiler under --arch cpu.");
}

// In the order of the search, after those that do not exist yet. CPATH's and a wrapper's are among them.
Words header_folders_of(const Words& command) {
  constexpr std::string_view kMissing = "ignoring nonexistent directory \"";
  Words folders;
  bool in_list = false;
  for (const std::string& line : split(ask(command, {"-E", "-v", "-x", "c++", "/dev/null"}), '\n')) {
    if (line.starts_with(kMissing)) folders.push_back(line.substr(kMissing.size(), line.size() - kMissing.size() - 1));
    in_list = line.ends_with("search starts here:") || (in_list && line.starts_with(' '));
    if (in_list && line.starts_with(' ')) folders.push_back(line.substr(1));
  }
  return folders;
}

// Asks at most once, when it is first called.
std::function<Words()> lazy_header_folders(Words command) {
  return [answer = std::async(std::launch::deferred, header_folders_of, std::move(command)).share()] {
    return std::shared_future(answer).get();
  };
}

// The link command that a compiler printed under -### shows the libraries that a wrapper adds, and where it looks.
Words library_options(const std::string& commands) {
  Words options = words_in(after(commands, "\n "));
  std::erase_if(options, [](const std::string& word) { return !word.starts_with("-L") && !word.starts_with("-l"); });
  return options;
}

void add_if_there(const fs::path& file, Words& files) {
  std::error_code ignored;
  if (fs::is_regular_file(file, ignored)) files.push_back(file);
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
  CudaToolkit toolkit;
  std::tie(toolkit.root, toolkit.nvcc_program) = locate_toolkit(chosen_root);
  const fs::path& root = toolkit.root;
  toolkit.include_folder = find_in_toolkit(root, "{include,targets/*/include}/cuda_fp16.h").parent_path();
  for (const fs::path& part : {root / "bin/fatbinary", root / "bin/nvcc", root / "bin/ptxas"}) {
    if (find_program(part).empty())
      fail("there is no CUDA Toolkit in ", root.string(), ": ", part.string(), " is missing");
  }
  if (toolkit.include_folder.empty()) fail("the CUDA Toolkit in ", root.string(), " has no headers (cuda_fp16.h)");

  toolkit.version = after(ask({root / "bin/fatbinary"}, {"--version"}), ", V");
  int major = 0, minor = 0;
  std::sscanf(toolkit.version.c_str(), "%d.%d", &major, &minor);
  toolkit.release = 1000 * major + 10 * minor;
  if (toolkit.release < kOldestToolkit)
    fail("the CUDA Toolkit in ", root.string(), " is version ", toolkit.version, "; accy needs 12.0 or later");
  toolkit.fatbinary = {{root / "bin/fatbinary"}, "fatbinary " + toolkit.version, {root / "bin/fatbinary"}};
  toolkit.ptxas = {{root / "bin/ptxas"}, "ptxas " + toolkit.version, {root / "bin/ptxas"}};

  const fs::path library =
      find_in_toolkit(root, concat("{lib64,lib,targets/*/lib,lib/*-linux-gnu}/libnvrtc.so.", major));
  if (!library.empty() && toolkit.release >= kOldestNvrtc) {
    toolkit.nvrtc = {
        {own_program(), "nvrtc", library}, concat("nvrtc ", toolkit.version, " accy ", accy_version()), {library}};
  }
  return toolkit;
}

void CudaToolkit::check(const Architectures& architectures, Problems& problems) const {
  const std::vector<std::string> known = split(ask({nvcc_program}, {"--list-gpu-code"}), '\n');
  for (const auto& [architecture, place] : architectures) {
    if (architecture.is_cuda() && std::ranges::count(known, concat("sm_", architecture.capability)) == 0) {
      // The nearest name is another GPU's, and so no help.
      problems.add(concat(place, ": unknown architecture '", architecture.name(), "' for CUDA ", version, " (allowed: ",
                          join(known, ", "), "). Use another toolkit, or choose with `architectures` or --arch."));
    }
  }
}

Nvcc CudaToolkit::nvcc(const std::string& host_compiler) const {
  std::string chosen = host_compiler;
  for (const char* variable : {"NVCC_CCBIN", "CUDAHOSTCXX", "CXX"}) {
    if (chosen.empty()) chosen = environment_variable(variable);
  }
  // nvcc also takes the compiler's folder.
  if (chosen.empty() || fs::is_directory(chosen)) chosen = fs::path(chosen) / "gcc";
  const HostCompiler host = HostCompiler::find(chosen, {});

  Tool tool{{nvcc_program},
            concat("nvcc ", version, ' ', host.tool.identity),
            host.tool.programs,
            words_in(environment_variable("NVCC_PREPEND_FLAGS") + ' ' + environment_variable("NVCC_APPEND_FLAGS"))};
  for (const fs::path& file : {nvcc_program, root / "bin/nvcc.profile", root / "bin/ptxas", root / "nvvm/bin/cicc"})
    add_if_there(file, tool.programs);
  // A wrapper may take flags from anywhere, but they show in the commands.
  if (!fs::equivalent(nvcc_program, root / "bin/nvcc")) {
    for (const std::string& line : split(run_with(tool.command, kNvccDryRun).errors, '\n')) {
      if (line.find('=') > line.find(' ', 3)) tool.identity += line;
    }
  }
  tool.header_folders = [of_host = host.tool.header_folders, own = include_folder.string()] {
    Words folders = of_host();
    // nvcc names its own by way of bin/..
    folders.insert(folders.begin(), {own, own + "/cccl", fs::canonical(own), fs::canonical(own) / "cccl"});
    return folders;
  };
  return {std::move(tool), host};
}

HostCompiler HostCompiler::find(const std::string& program, const std::vector<std::string>& options) {
  const auto absolute = [](const fs::path& path) { return fs::absolute(path).string(); };
  const std::string chosen = program.empty() ? environment_variable("CXX") : program;
  Words command = find_program(chosen).empty() ? words_in(chosen) : Words{chosen};
  if (command.empty()) command = {"c++"};

  HostCompiler compiler{.options = with_paths_from({}, options, absolute)};
  const auto first_flag = std::ranges::find_if(command, [](const std::string& word) { return word.starts_with('-'); });
  for (const std::string& name : Words(command.begin(), first_flag)) {
    const fs::path path = find_program(name);
    if (path.empty() && compiler.program.empty())
      fail("host code needs a C++20 compiler, and there is no program '", name,
           "'. Install g++, or pass --host-compiler.");
    compiler.tool.command.push_back(path.empty() ? name : path.string());
    if (!path.empty()) compiler.tool.programs.push_back(compiler.program = path);
  }
  compiler.flags = with_paths_from({}, {first_flag, command.end()}, absolute);
  compiler.tool.command.insert(compiler.tool.command.end(), compiler.flags.begin(), compiler.flags.end());
  for (const char* name : {"as", "ld"}) add_if_there(find_program(name), compiler.tool.programs);

  // The commands that it would run show its version, and all that wrappers, spec files and -march=native add.
  command = compiler.tool.command;
  command.insert(command.end(), compiler.options.begin(), compiler.options.end());
  const std::string about = ask(command, {"-###", "-save-temps", "-shared", "-x", "c++", "/dev/null", "-o", "unit.so"});
  const std::string target = after(about, "Target: ");
  if (target.empty()) fail(compiler.program.string(), " is neither GCC nor Clang");
  const bool is_clang = about.find("clang version ") != std::string::npos;
  compiler.version = is_clang ? "clang " + after(about, "clang version ") : "gcc " + after(about, "gcc version ");
  compiler.version.erase(compiler.version.find_last_not_of(' ') + 1);
  compiler.machine = split(target, '-')[0];
  compiler.tool.identity = about;
  compiler.tool.options = library_options(about);
  compiler.tool.options.insert(compiler.tool.options.end(), compiler.flags.begin(), compiler.flags.end());
  compiler.tool.header_folders = lazy_header_folders(command);
  return compiler;
}

}  // namespace accy::generator
