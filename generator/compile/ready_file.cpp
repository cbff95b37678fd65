#include "compile/ready_file.hpp"

#include "compile/cubin.hpp"
#include "ptx/link.hpp"
#include "ptx/outline.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

void read_ptx(ReadyFile& file) {
  // As an editor saves it, or as a compiler's API returns it.
  if (file.bytes.starts_with("\xef\xbb\xbf")) file.bytes.erase(0, 3);
  file.bytes.erase(file.bytes.find_last_not_of('\0') + 1);
  const std::string_view target = ptx::Outline(file.bytes).target;
  try {
    file.architecture = Architecture::parse(replace_all(target, "sm_", "compute_"), {});
  } catch (const Failure&) {
    fail("its PTX target, ", target, ", is not a GPU that accy knows");
  }
  const ptx::Module module(file.bytes);
  for (const auto& [name, variable] : module.variables) file.variables.emplace(name);
  for (const auto& [name, function] : module.functions) {
    if (!function.is_kernel || function.text.empty()) continue;
    ReadyKernel& kernel = file.kernels[std::string(name)] = {.required_block = function.required_block};
    for (const ptx::Variable& it : function.parameters) {
      kernel.parameters.push_back({static_cast<uint32_t>(it.bytes()),
                                   it.count == 1 ? std::optional(it.type) : std::nullopt, it.pointee_alignment,
                                   function.text.find(it.name) != std::string_view::npos});
    }
    for (const auto& [variable, it] : module.variables) {
      kernel.has_dynamic_shared_memory |=
          it.is_extern && it.space == "shared" && function.text.find(variable) != std::string_view::npos;
    }
  }
}

// A step may give the symbol itself, the name in the source, or that without its namespaces.
std::string find_symbol(const Use& use, const std::set<std::string>& symbols, const fs::path& file) {
  if (symbols.contains(use.name)) return use.name;
  const std::string wanted = replace_all(use.name, " ", "");
  std::vector<std::string> names, matches;
  for (const std::string& symbol : symbols) {
    std::string name = ptx::source_name(symbol);
    if (name.starts_with("void ")) name.erase(0, 5);
    name = replace_all(names.emplace_back(name.substr(0, name.find("[abi:"))), " ", "");
    if (name == wanted || name.ends_with("::" + wanted)) matches.push_back(symbol);
  }
  const char* kind = use.kind == schema::StepKind::Copy ? "variable" : "kernel";
  if (matches.empty()) fail_at(use.place, "in ", file.string(), ", ", unknown(kind, use.name, names));
  if (matches.size() > 1)
    fail_at(use.place, use.name, " is ambiguous in ", file.string(), "; name one of ", join(matches, ", "));
  return matches[0];
}

// What a parameter is, if the value does not fit it; else empty. The type b32 holds any kind of number.
std::string misfit(const Passed& passed, const ReadyParameter& parameter) {
  const uint64_t bytes = passed.is_pointer ? sizeof(uint64_t) : accy_type_size(passed.type.id);
  const ptx::Type::Kind kind = parameter.type.value_or(ptx::Type{}).kind;
  const bool is_float = kind == ptx::Type::Float || kind == ptx::Type::Bfloat;
  if (parameter.pointee_alignment != 0 && !passed.is_pointer) return "a pointer";
  if (passed.type.id != 0 && parameter.pointee_alignment > passed.type.alignment)
    return concat("a pointer aligned to ", parameter.pointee_alignment, " bytes; give the buffer that `align`");
  const bool is_same_kind =
      kind == ptx::Type::Bits || is_float == (!passed.is_pointer && accy::is_float(passed.type.id));
  if (bytes == parameter.bytes && is_same_kind) return {};
  return concat(kind == ptx::Type::Bits ? "a value"
                : is_float              ? "a float"
                                        : "an integer",
                " of ", parameter.bytes, " bytes");
}

void check_launch(const Use& use, const ReadyKernel& kernel, const fs::path& file) {
  const std::vector<ReadyParameter>& parameters = kernel.parameters;
  const std::string name = concat(use.name, " in ", file.string());
  if (use.passed.size() != parameters.size()) {
    const auto is_wide = [](const ReadyParameter& it) { return it.bytes == sizeof(uint64_t); };
    const bool lacks_scratch = use.passed.size() < parameters.size() && use.passed.size() + 2 >= parameters.size() &&
                               kernel.required_block[0] != 0 &&
                               std::all_of(parameters.begin() + use.passed.size(), parameters.end(), is_wide);
    fail_at(
        use.place, "the step passes ", use.passed.size(), " arguments, but ", name, " takes ", parameters.size(),
        lacks_scratch ? ". Triton adds pointers to its scratch at the end; pass null for them if it uses none" : "");
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Passed& passed = use.passed[i];
    if (const std::string wanted = misfit(passed, parameters[i]); !wanted.empty()) {
      fail_at(use.place, "argument ", i + 1, " of the step is ", passed.text, " (",
              passed.is_pointer ? "a buffer" : type_name(passed.type.id), "), but that parameter of ", name, " is ",
              wanted);
    }
  }
  if (kernel.has_dynamic_shared_memory && !use.has_shared_bytes)
    fail_at(use.place, name, " uses dynamic shared memory, so its step needs `shared_bytes`");
  if (const auto [x, y, z] = kernel.required_block; x != 0 && use.block[0] != 0 && use.block != kernel.required_block)
    fail_at(use.place, name, " needs a block of [", x, ", ", y, ", ", z, ']');
}

}  // namespace

ReadyFile::ReadyFile(const fs::path& file) : path(file), bytes(read_file(file)) {
  try {
    file.extension() == ".cubin" ? read_cubin(*this) : read_ptx(*this);
  } catch (const Failure& failure) {
    fail("cannot read ", file.string(), ": ", failure.what());
  }
}

std::map<std::string, std::string> ReadyFile::symbols_of(const Module& module) const {
  std::set<std::string> kernel_symbols;
  for (const auto& [symbol, kernel] : kernels) kernel_symbols.insert(symbol);
  std::map<std::string, std::string> symbols;
  for (const auto& [name, uses] : module.uses) {
    const bool is_kernel = uses[0]->kind == schema::StepKind::Kernel;
    const std::string& symbol = symbols[name] = find_symbol(*uses[0], is_kernel ? kernel_symbols : variables, path);
    for (const Use* use : uses) {
      if (is_kernel) check_launch(*use, kernels.at(symbol), path);
    }
  }
  return symbols;
}

ModulePtx ReadyFile::ptx_of(const Module& module) const {
  ptx::Object linked = ptx::link({{path, bytes, symbols_of(module)}});
  return {std::move(linked.text), std::move(linked.symbols)};
}

}  // namespace accy::generator
