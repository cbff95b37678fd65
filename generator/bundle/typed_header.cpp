#include "bundle/typed_header.hpp"

#include <algorithm>
#include <set>

#include "bundle/struct_layout.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Access;

// With the macros of GNU modes and the C library that look like plain words.
constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
    " default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto if"
    " inline int linux long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected"
    " public register reinterpret_cast requires return short signed sizeof static static_assert static_cast std stderr"
    " stdin stdout struct switch template this thread_local throw true try typedef typeid typename typeof union unix"
    " unsigned using virtual void volatile wchar_t while xor xor_eq NULL EOF ";
// Functions of the C library that a manifest may well be named after. A global namespace cannot be.
constexpr std::string_view kLibraryNames =
    " clock div exp gamma index log pow rand random remove select signal system time ";

std::string cpp_identifier(const std::string& name) {
  return kKeywords.find(concat(' ', name, ' ')) == std::string_view::npos ? name : name + '_';
}

// One entry, or a set of them that is resolved at each call.
struct Function {
  std::string name;
  const schema::EntryT* entry;
  bool resolves;

  std::string contract_hash() const {
    return concat("UINT64_C(0x", hex(resolves ? entry->operation_contract_hash : entry->contract_hash), ')');
  }
  std::string family_and_operation() const {
    return concat(c_string_literal(entry->family), ", ", c_string_literal(operation_of(*entry)));
  }
  std::string comment() const {
    return concat("/* ", c_string_literal(entry->summary.empty() ? entry->family : entry->summary),
                  resolves ? ", by the best entry for each call" : "", " */\n");
  }

  std::vector<const schema::ArgumentT*> arguments() const {
    std::vector<const schema::ArgumentT*> list;
    for (const auto& argument : entry->arguments) {
      if (resolves || !argument->is_static) list.push_back(argument.get());
    }
    return list;
  }
};

std::string resolver_name(const schema::EntryT& entry, bool with_defaults) {
  std::string name = "best_" + entry.family;
  for (const auto& parameter : entry.parameters) {
    if (!parameter->tunable && (with_defaults || !parameter->is_default)) {
      name += concat('_', parameter->name, '_', parameter->value);
    }
  }
  return as_identifier(name, "bundle_");
}

std::vector<Function> functions_of(const Contents& contents) {
  std::vector<Function> functions;
  std::set<std::pair<std::string, std::string>> operations;
  std::map<std::string, size_t> resolvers;
  for (const auto& [target, entry] : contents.entries) {
    functions.push_back({entry.metadata.entry_name, &entry.metadata, false});
    if (!operations.emplace(entry.metadata.family, operation_of(entry.metadata)).second) continue;
    functions.push_back({resolver_name(entry.metadata, false), &entry.metadata, true});
    ++resolvers[functions.back().name];
  }
  // A default, or whether a parameter applies, can follow a tunable one. Several operations then have only defaults.
  for (Function& function : functions) {
    if (function.resolves && resolvers.at(function.name) > 1) function.name = resolver_name(*function.entry, true);
  }
  return functions;
}

class HeaderWriter {
 public:
  explicit HeaderWriter(std::vector<std::string> name_space)
      : name_space_(std::move(name_space)), prefix_(join(name_space_, "_") + '_') {}

  std::string c(const std::vector<Function>& functions) && {
    out_ << kPreamble << "#include <accy/accy.h>\n#include <stdbool.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
         << "extern " << embedded_symbols() << "#ifdef __cplusplus\n}\n#endif\n\n"
         << kEmbeddedComment << "static inline accy_status " << claim(prefix_ + "open_embedded")
         << "(accy_bundle** out) {\n"
         << "  return accy_bundle_open_memory(" << embedded_range() << ", out);\n}\n";
    for (const Function& function : functions) c_function(function);
    return std::move(out_).str();
  }

  std::string cpp(const std::vector<Function>& functions) && {
    out_ << kPreamble << "#include <accy/typed.hpp>\n";
    cpp_structs(functions);
    std::ranges::transform(name_space_, name_space_.begin(), cpp_identifier);
    if (kLibraryNames.find(concat(' ', name_space_[0], ' ')) != std::string_view::npos) name_space_[0] += '_';
    out_ << "\nextern \"C\" " << embedded_symbols() << "\nnamespace " << join(name_space_, "::") << " {\n\n"
         << kEmbeddedComment << "inline ::accy::Bundle " << claim("open_embedded") << "() { return {"
         << embedded_range() << "}; }\n";
    for (const Function& function : functions) cpp_class(function);
    out_ << "\n}\n";
    return std::move(out_).str();
  }

 private:
  static constexpr std::string_view kPreamble = "/* Written by `accy build`. Do not edit. */\n#pragma once\n\n";
  static constexpr std::string_view kEmbeddedComment = "/* Needs EMBED in accy_add_bundle. */\n";

  std::string embedded_symbols() const {
    return concat("const unsigned char ", prefix_, "accy_start[], ", prefix_, "accy_end[];\n");
  }
  std::string embedded_range() const {
    return concat(prefix_, "accy_start, (size_t)(", prefix_, "accy_end - ", prefix_, "accy_start)");
  }

  std::string claim(const std::string& name) {
    if (!names_.insert(name).second)
      fail("the typed header would define ", name, " twice; give an entry another `target`");
    return name;
  }

  static std::string c_element(accy_type type) {
    const accy_type element = element_of(type);
    if (element == ACCY_OPAQUE) return "void";
    if (element == ACCY_F16 || element == ACCY_BF16) return "uint16_t";
    return is_integer(element) ? concat(element >= ACCY_U8 ? "uint" : "int", 8 * accy_type_size(element), "_t")
                               : cuda_type_name(element);
  }

  static std::string c_type_constant(accy_type type) {
    if (is_struct(type)) return concat("ACCY_STRUCT(", lanes_of(type), ')');
    std::string name = "ACCY_" + type_name(element_of(type));
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    return lanes_of(type) == 0 ? name : concat("ACCY_VECTOR(", name, ", ", lanes_of(type), ')');
  }

  // Its parameters, and the accy_arg that they make. The underscore keeps a family's names clear of keywords and ours.
  static std::pair<std::string, std::string> c_argument(const schema::ArgumentT& argument) {
    const std::string name = argument.name + '_', element = c_element(argument.type),
                      type = c_type_constant(argument.type);
    if (argument.access != Access::Scalar) {
      const bool reads = argument.access == Access::In;
      return {concat(reads ? "const " : "", element, "* ", name, ", uint64_t ", name, "length"),
              concat(reads ? "accy_const_buffer(" : "accy_buffer(", type, ", ", name, ", ", name, "length)")};
    }
    if (is_struct(argument.type)) {
      return {concat("const void* ", name, ", size_t ", name, "size"),
              concat("accy_scalar(ACCY_STRUCT(", name, "size), ", name, ')')};
    }
    if (lanes_of(argument.type) == 0)
      return {concat(element, ' ', name), concat("accy_scalar(", type, ", &", name, ')')};
    return {concat("const ", element, ' ', name, '[', lanes_of(argument.type), ']'),
            concat("accy_scalar(", type, ", ", name, ')')};
  }

  void c_function(const Function& function) {
    const std::string name = prefix_ + function.name, handle = claim(name + "_kernel");
    std::string parameters = concat('(', handle, " kernel"), values;
    for (const schema::ArgumentT* argument : function.arguments()) {
      const auto [parameter, value] = c_argument(*argument);
      parameters += ",\n    " + parameter;
      values += concat("\n      ", value, ',');
    }
    const std::string args = concat("  const accy_arg args[] = {", values.empty() ? "{0, 0, 0, 0}" : values, "};\n");
    const std::string passed = concat("(kernel.handle, args, ", function.arguments().size(), ", ");

    out_ << '\n'
         << function.comment() << "typedef struct { accy_kernel* handle; } " << handle << ";\n"
         << "static inline accy_status " << claim(name + "_load") << "(const accy_bundle* bundle, accy_device* device, "
         << handle << "* out) {\n";
    if (function.resolves) {
      out_ << "  return accy_kernel_load_family(bundle, device, " << function.family_and_operation();
    } else {
      out_ << "  const accy_entry* entry = NULL;\n  const accy_status status = accy_bundle_find(bundle, "
           << c_string_literal(function.entry->target)
           << ", &entry);\n  out->handle = NULL;\n  return status != ACCY_OK ? status : accy_kernel_load(entry, device";
    }
    out_ << ", " << function.contract_hash() << ", &out->handle);\n}\n"
         << "static inline accy_status " << claim(name + "_workspace_size") << parameters
         << ",\n    size_t* out_bytes) {\n"
         << args << "  return accy_kernel_workspace_size" << passed << "out_bytes);\n}\n"
         << "static inline accy_status " << claim(name) << parameters
         << ",\n    void* workspace, size_t workspace_bytes, void* stream) {\n"
         << args << "  return accy_launch" << passed << "workspace, workspace_bytes, stream);\n}\n";
  }

  void cpp_structs(const std::vector<Function>& functions) {
    std::set<std::string> includes, checks;
    for (const Function& function : functions) {
      for (const auto& type : function.entry->structs) {
        if (type->header.find_first_of("\"\r\n") != std::string::npos)
          fail("C++ cannot include ", c_string_literal(type->header));
        includes.insert({"#include <accy/layout.hpp>\n", concat("#include \"", type->header, "\"\n")});
        checks.insert(join(layout_checks(type->cpp_name, type->size, type->alignment, fields_of(*type)), "\n") + '\n');
      }
    }
    for (const std::string& text : includes) out_ << text;
    for (const std::string& text : checks) out_ << text;
  }

  static std::string cpp_parameter(const schema::EntryT& entry, const schema::ArgumentT& argument) {
    const accy_type element = element_of(argument.type);
    std::string type =
        element == ACCY_F16 || element == ACCY_BF16 ? "::accy::" + type_name(element) : c_element(element);
    if (is_struct(argument.type)) {
      type = "::" + entry.structs.at(argument.struct_index)->cpp_name;
    } else if (lanes_of(argument.type) != 0) {
      type = concat("::accy::Vector<", type, ", ", lanes_of(argument.type), '>');
    }
    if (argument.access != Access::Scalar)
      return concat("::accy::Span<", argument.access == Access::In ? "const " : "", type, '>');
    return is_integer(argument.type) ? concat("::accy::Integer<", type, '>') : type;
  }

  void cpp_class(const Function& function) {
    const std::string name = claim(cpp_identifier(function.name));
    std::vector<std::string> parameters;
    for (const schema::ArgumentT* argument : function.arguments()) {
      parameters.push_back(concat("\n    ", cpp_parameter(*function.entry, *argument), " /* ", argument->name, " */"));
    }
    out_ << '\n'
         << function.comment() << "struct " << name << " : ::accy::TypedKernel<" << join(parameters, ",") << "> {\n  "
         << name << "(const ::accy::Bundle& bundle, const ::accy::Device& device)\n      : TypedKernel({"
         << (function.resolves ? "bundle, device, " + function.family_and_operation()
                               : concat("bundle.find(", c_string_literal(function.entry->target), "), device"))
         << ", " << function.contract_hash() << "}) {}\n};\n";
  }

  std::vector<std::string> name_space_;
  std::string prefix_;
  std::set<std::string> names_;
  std::ostringstream out_;
};

}  // namespace

std::string typed_header(const Contents& contents, const std::string& name_space, Language language) {
  const std::vector<std::string> parts =
      name_space.empty() ? std::vector{as_identifier(contents.name, "bundle_")} : split(name_space, ':');
  if (!name_space.empty() && (join(parts, "::") != name_space || !std::ranges::all_of(parts, is_identifier))) {
    throw UsageError(concat("the namespace must be like app::kernels, not '", name_space, "'"));
  }
  const std::vector<Function> functions = functions_of(contents);
  return language == Language::C ? HeaderWriter(parts).c(functions) : HeaderWriter(parts).cpp(functions);
}

}  // namespace accy::generator
