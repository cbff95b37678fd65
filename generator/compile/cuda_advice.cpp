#include "compile/cuda_advice.hpp"

#include <cstring>

namespace accy::generator {
namespace {

bool mentions(const std::string& errors, std::initializer_list<const char*> signs) {
  return std::ranges::any_of(signs, [&](const char* sign) { return errors.find(sign) != std::string::npos; });
}

// NVRTC sees no header of the system, so one that exists there shows host code.
bool is_system_header(const std::string& name) {
  std::error_code ignored;
  const bool is_of_cpp_library = name.find_first_of("./") == std::string::npos;
  return is_of_cpp_library || name.starts_with("sys/") || name == "stddef.h" || name == "stdarg.h" ||
         name == "float.h" || name == "stdbool.h" || name == "omp.h" ||
         fs::exists(fs::path("/usr/include") / name, ignored);
}

// The header that was not found; else empty.
std::string missing_header(const std::string& errors) {
  for (const auto& [before, after] : {std::pair("open source file \"", "\""), {"fatal error: ", ": No such file"}}) {
    const size_t start = errors.find(before), end = errors.find(after, start + std::strlen(before));
    if (start != std::string::npos && end != std::string::npos)
      return errors.substr(start + std::strlen(before), end - start - std::strlen(before));
  }
  return {};
}

std::string header_advice(const std::string& header, const Family& family) {
  return concat("\nPass the folder that holds ", header, " with -I, or list it under `includes` in ",
                family.file.string());
}

// If a step names a kernel that the source lacks, each check of its arguments fails too. Only the first error helps.
std::string without_follow_on_errors(const std::string& errors) {
  const size_t first = errors.find(": error"), end = errors.find('\n', first);
  if (end == std::string::npos) return errors;
  const std::string error = errors.substr(first, end - first);
  const std::string code = errors.substr(end, errors.find('\n', end + 1) - end);
  const bool lacks_name =
      error.find(" has no \"") != std::string::npos || error.find(" has no member ") != std::string::npos;
  return lacks_name && code.find("accy::signature::function(&") != std::string::npos ? errors.substr(0, end) : errors;
}

}  // namespace

std::string explain_nvrtc(const std::string& errors, const Family& family) {
  const std::string header = missing_header(errors), to_nvcc = "put `compiler: nvcc` in " + family.file.string();
  if (!header.empty() && !is_system_header(header)) return errors + header_advice(header, family);
  if (!header.empty() || mentions(errors, {"JIT mode", "kernel launch", "<<<", "identifier \"cuda"})) {
    return concat(errors,
                  "\nIf the source has C library headers, <<<...>>> launches or other host code, which NVRTC rejects, ",
                  to_nvcc);
  }
  if (mentions(errors, {"nvrtc: error: unrecognized option"}))
    return concat(errors, "\nIf that is an option of nvcc, ", to_nvcc);
  return without_follow_on_errors(errors);
}

std::string explain_nvcc(const std::string& errors, const Family& family, const fs::path& host_compiler) {
  if (const std::string header = missing_header(errors); !header.empty()) return errors + header_advice(header, family);
  // Errors in its library are mostly those of a compiler too new for the toolkit.
  if (host_compiler.empty() || !mentions(errors, {"unsupported", "/include/c++/", "host compiler", "cc1plus"}))
    return without_follow_on_errors(errors);
  return concat(without_follow_on_errors(errors), "\n(nvcc's host compiler was ", host_compiler.string(),
                "; --host-compiler or CUDAHOSTCXX names another.)");
}

std::string explain_ptxas(const std::string& errors, const std::string& toolkit_version) {
  if (mentions(errors, {"Unsupported .version"})) {
    return concat(errors, "\nThis PTX version is newer than CUDA ", toolkit_version,
                  " takes. Use a newer toolkit, or have the code's compiler write older PTX, as Triton does "
                  "with the option ptx_version. Or list its cubin in `source` too.");
  }
  if (mentions(errors, {"Unsupported .target", "is not defined for option 'gpu-name'", "does not support .target"}))
    return concat(errors, "\nCUDA ", toolkit_version, " cannot take this PTX target. Use another toolkit.");
  if (mentions(errors, {"not supported on .target", "requires .target"}))
    return errors + "\nGive the step or its family the `architectures` that have this feature, such as [sm_90a].";
  return errors;
}

}  // namespace accy::generator
