#include "toolchain/nvrtc.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/depfile.hpp"
#include "toolchain/job.hpp"

namespace {

bool skips_byte_order_marks = false;

FILE* open_file(const char* function, const char* path, const char* mode) {
  FILE* file = reinterpret_cast<FILE* (*)(const char*, const char*)>(dlsym(RTLD_NEXT, function))(path, mode);
  if (file == nullptr || !skips_byte_order_marks || mode[0] != 'r') return file;
  std::string start(3, '\0');
  if (std::fread(start.data(), 1, start.size(), file) != start.size() || start != "\xef\xbb\xbf") std::rewind(file);
  return file;
}

}  // namespace

// NVRTC rejects the byte-order mark that Windows editors write, and lets no caller read a header for it. It opens files
// through these, which take the place of the C library's.
extern "C" FILE* fopen(const char* path, const char* mode) { return open_file("fopen", path, mode); }
extern "C" FILE* fopen64(const char* path, const char* mode) { return open_file("fopen64", path, mode); }

namespace accy::generator {
namespace {

// Opened at run time, so that accy builds with no toolkit and then works with any.
class Program {
 public:
  Program(const fs::path& library, const std::string& source) : library_(dlopen(library.c_str(), RTLD_LAZY)) {
    if (library_ == nullptr) fail(dlerror());
    // NVRTC opens its built-ins by name, and its own folder may not be on the search path.
    int major = 0, minor = 0;
    call("nvrtcVersion", &major, &minor);
    dlopen((library.parent_path() / concat("libnvrtc-builtins.so.", major, '.', minor)).c_str(), RTLD_LAZY);
    call("nvrtcCreateProgram", &program_, source.c_str(), nvrtc::kSource, 0, nullptr, nullptr);
  }

  void add_name(const std::string& name) { call("nvrtcAddNameExpression", program_, name.c_str()); }

  bool compile(const std::vector<const char*>& options) {
    return status_of("nvrtcCompileProgram", program_, static_cast<int>(options.size()), options.data()) == 0;
  }

  std::string symbol_of(const std::string& name) {
    const char* symbol = nullptr;
    call("nvrtcGetLoweredName", program_, name.c_str(), &symbol);
    return symbol;
  }

  // "PTX" or "ProgramLog".
  std::string product(const std::string& kind) {
    size_t size = 0;
    call("nvrtcGet" + kind + "Size", program_, &size);
    std::string bytes(size, '\0');
    call("nvrtcGet" + kind, program_, bytes.data());
    return bytes;
  }

 private:
  template <typename... Arguments>
  int status_of(const std::string& function, Arguments... arguments) {
    void* address = dlsym(library_, function.c_str());
    if (address == nullptr) fail(dlerror());
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

  template <typename... Arguments>
  void call(const std::string& function, Arguments... arguments) {
    if (const int status = status_of(function, arguments...); status != 0) fail(function, " failed with code ", status);
  }

  void* library_;
  void* program_ = nullptr;
};

// NVRTC has no -MD, but its time trace names every header. That takes a pass of its own, which only parses: from sm_100
// on, tracing changes the code, and differently in each run.
std::vector<std::string> headers_read(Program program, std::vector<const char*> options) {
  options.insert(options.end(), {"-fdevice-syntax-only", "--fdevice-time-trace=trace"});
  if (!program.compile(options)) fail("NVRTC cannot list the headers: ", program.product("ProgramLog").c_str());
  std::vector<std::string> headers;
  const nlohmann::json parsed = nlohmann::json::parse(read_file("trace.json"));
  for (const nlohmann::json& event : parsed.at("traceEvents")) {
    if (event.value("name", "") != "Processing Header File") continue;
    const std::string header = event.at("args").at("detail");
    if (!header.starts_with("__nv_nvrtc_builtin_header")) headers.push_back(header);
  }
  return headers;
}

}  // namespace

int run_nvrtc(const std::vector<std::string>& arguments) {
  if (arguments.empty()) throw UsageError("`accy nvrtc` is for `accy build` alone");
  skips_byte_order_marks = true;
  const std::string source = read_file(nvrtc::kSource);
  Program program(arguments[0], source);
  const std::vector<std::string> names = split(read_file(nvrtc::kNames), '\n');
  for (const std::string& name : names) program.add_name(name);

  // NVRTC's own cache would start the driver.
  std::vector<const char*> options{"--no-cache"};
  for (size_t i = 1; i < arguments.size(); ++i) options.push_back(arguments[i].c_str());
  const bool compiled = program.compile(options);
  std::cerr << program.product("ProgramLog").c_str();
  if (!compiled) return 1;

  std::string symbols;
  for (const std::string& name : names) symbols += program.symbol_of(name) + '\n';
  write_file(nvrtc::kSymbols, symbols);
  const std::string ptx = program.product("PTX");
  write_file(nvrtc::kPtx, ptx.substr(0, ptx.find('\0')));
  write_file(kDependencyFile, format_depfile(nvrtc::kPtx, headers_read({arguments[0], source}, options)));
  std::_Exit(0);  // NVRTC takes time to shut down, and leaks what a sanitizer would report
}

}  // namespace accy::generator
