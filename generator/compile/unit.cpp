#include "compile/unit.hpp"

#include <array>

#include "bundle/struct_layout.hpp"
#include "support/hash.hpp"
#include "support/resources.hpp"
#include "support/text.hpp"
#include "support/types.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {
namespace {

const std::map<accy_type, std::string> kHalfHeaders{{ACCY_F16, "cuda_fp16.h"}, {ACCY_BF16, "cuda_bf16.h"}};

// What the code after a family's source names, and so must not be a macro there.
constexpr std::array kOwnWords{"accy",
                               "signature",
                               "function",
                               "member",
                               "Of",
                               "At",
                               "AsBuffer",
                               "AsScalar",
                               "Lanes",
                               "Variable",
                               "kCount",
                               "kFits",
                               "cpu",
                               "call_native",
                               "layout",
                               "Field",
                               "kTakesWorkspace",
                               "call_with_workspace"};

// The compiler's own headers and ours use names such as T and N, so a `-DN=4` takes effect after them. Macros that are
// meant for those headers stay options.
bool is_late_macro(const std::string& option) {
  return option.starts_with("-D") && !option.starts_with("-D_") && option != "-DNDEBUG" &&
         option.find_first_of("\r\n\\") == std::string::npos;
}

// The name that an option such as -DN=4 defines; else empty.
std::string macro_of(const std::string& option) {
  return option.starts_with("-D") ? option.substr(2, option.find_first_of("=(") - 2) : "";
}

const char* pointer_advice(const std::string& buffer) {
  return buffer.find_first_of("+-") != std::string::npos
             ? "; an offset keeps a buffer's alignment only if it is a known multiple, as in x + 4 * i"
             : "; to read its bits as another kind of value, cast the pointer in the kernel";
}

// From the global namespace, so that `using namespace std` brings no rival.
std::string qualified(const std::string& name) { return name.starts_with("::") ? name : "::" + name; }

// Of a function, the one that returns nothing: a kernel may be called `norm` or `select`, as library functions are.
std::string type_of_function(const std::string& name) {
  return concat("decltype(accy::signature::function(&", qualified(name), "))");
}

std::string address_of(const Use& use) {
  const std::string address = '&' + qualified(use.name);
  return use.kind == schema::StepKind::Copy ? address
                                            : concat("static_cast<", type_of_function(use.name), ">(", address, ')');
}

class UnitWriter {
 public:
  UnitWriter(const Family& family, Dialect dialect) : dialect_(dialect), unit_{&family} {
    if (dialect == Dialect::HostProbe) write("#include <accy/detail/host_probe.hpp>\n");
    write("#include <accy/detail/", dialect == Dialect::Native ? "native_call" : "signature", ".hpp>\n");
    for (const fs::path& name : family.includes)
      unit_.options.push_back("-I" + unit_.links.add(family.folder() / name));
    for (const std::string& folder : family.project.include_folders)
      unit_.options.push_back("-I" + unit_.links.add(folder));
  }

  template <typename... Parts>
  void write(const Parts&... parts) {
    unit_.text += concat(parts...);
  }

  // The compiler reports errors in the next line at that line of the family file.
  void blame(const SourceLocation& place) { write("#line ", place.line, " \"", unit_.links.add(*place.file), "\"\n"); }

  void include(const fs::path& file) {
    const fs::path path = unit_.family->folder() / file;
    const fs::path folder = unit_.links.add(path.parent_path());
    write("#include \"", unit_.sources.emplace_back(folder / path.filename()), "\"\n");
  }

  // The macros and options of the command line, and then the recipe's, which take precedence.
  void set_up(const Recipe& recipe) {
    const Family& family = *unit_.family;
    std::vector<std::string> own = linked(family.folder(), recipe.options), common;
    if (dialect_ == Dialect::Cuda) common = linked({}, family.project.cuda_options);
    for (const std::string& macro : family.project.macros) common.push_back("-D" + macro);
    std::erase_if(common, [&](const std::string& option) {
      return std::ranges::count(recipe.defines, macro_of(option), [](const auto& it) { return it.first; }) != 0;
    });
    common.insert(common.end(), own.begin(), own.end());
    if (const std::string standard = take_standard(common); !standard.empty()) common.push_back("-std=" + standard);
    for (const auto& [name, value] : recipe.defines) write("#define ", name, ' ', value, '\n');
    for (const std::string& option : dialect_ == Dialect::Cuda ? without_link_options(common) : common)
      add_option(option);
  }

  // A header alone gets the project's macros, but of the options only the standard and the search folders.
  void set_up_for_headers() {
    const Family& family = *unit_.family;
    std::vector<std::string> options = linked({}, family.project.cuda_options), own;
    for (const Pattern& option : family.options) own.push_back(option.holes.empty() ? option.literals[0] : "-");
    std::ranges::copy(linked(family.folder(), own), std::back_inserter(options));
    for (const std::string& macro : family.project.macros) add_option("-D" + macro);
    for (const std::string& folder : header_folders_in(options)) add_option("-I" + folder);
    if (const std::string standard = take_standard(options); !standard.empty()) add_option("-std=" + standard);
  }

  void include_source(const Module& module) {
    if (dialect_ != Dialect::Native) include_half_headers(module);
    if (!module.structs.empty()) write("#include <accy/layout.hpp>\n");
    set_up(module.recipe);
    include(module.recipe.sources.at(0));
    for (const char* word : kOwnWords) write("#undef ", word, '\n');
  }

  // read_layout() looks for `accy_probe`. A compiler describes a struct's members only where the code needs them.
  void write_probe(const StructType& type) {
    const std::string& name = type.cpp_name;
    blame(type.place);
    write("struct accy_probe { ", name, " accy_value; char accy_alignment[alignof(", name, ")]; }; ", "extern \"C\" ",
          dialect_ == Dialect::Native ? "" : "__global__ ", "void accy_layout(accy_probe* accy_pointer) { ",
          "accy_probe accy_copy = *accy_pointer; accy_pointer->accy_alignment[0] = accy_copy.accy_alignment[0]; } ",
          "static_assert(__is_trivially_copyable(", name, ") && sizeof(", name, ") < (1 << 24), ",
          "\"the type of an argument must be trivially copyable, and smaller than 16 MiB\");\n");
  }

  // The probe is a struct that holds an enum of the values, since the debug information lists those.
  void write_probe(const std::vector<ConstantValue>& constants) {
    for (const auto& [type, header] : kHalfHeaders) {
      const auto names_it = [spelling = cuda_type_name(type)](const ConstantValue& constant) {
        return constant.cpp.find(spelling) != std::string::npos;
      };
      if (dialect_ == Dialect::Cuda && std::ranges::any_of(constants, names_it)) write("#include <", header, ">\n");
    }
    set_up_for_headers();
    std::set<fs::path> included;
    for (const ConstantValue& constant : constants) {
      if (included.insert(constant.declaration->header).second) include(constant.declaration->header);
    }
    write("enum accy_constants : long long {\n");
    for (size_t i = 0; i < constants.size(); ++i) {
      blame(constants[i].declaration->cpp.place);
      write("accy_constant_", i, " = (", constants[i].cpp, "),\n");
    }
    write("};\n");
    write_probe(StructType{"accy_constants", {}, constants[0].declaration->cpp.place});
  }

  void check_constant(const ConstantValue& constant) {
    blame(constant.declaration->cpp.place);
    write("static_assert((", constant.cpp, ") == ", constant.value,
          ", \"the constant has another value in the kernels than in its header alone\");\n");
  }

  void check_layout(const PassedStruct& passed) {
    const auto& [type, layout] = passed;
    // A macro of the checks could not take a template's commas.
    const std::string name = type.header.empty() ? concat("accy_struct_", aliases_++) : type.cpp_name;
    if (type.header.empty()) write("using ", name, " = ", type.cpp_name, ";\n");
    for (const std::string& line : layout_checks(name, layout.size, layout.alignment, layout.fields)) {
      if (!line.starts_with('#')) blame(type.place);
      write(line, '\n');
    }
  }

  void add_option(const std::string& option) {
    if (is_late_macro(option)) {
      const size_t sign = std::min(option.find('='), option.size());
      write("#undef ", macro_of(option), "\n#define ", option.substr(2, sign - 2), ' ',
            sign < option.size() ? option.substr(sign + 1) : "1", '\n');
    } else if (option.starts_with("-I/")) {
      unit_.options.push_back("-I" + unit_.links.add(option.substr(2)));
    } else {
      if (option.starts_with("-U") && is_identifier(option.substr(2))) write("#undef ", option.substr(2), '\n');
      unit_.options.push_back(option);
    }
  }

  void include_half_headers(const Module& module) {
    for (const auto& [type, header] : kHalfHeaders) {
      bool needed = false;
      const std::string spelling = cuda_type_name(type);
      for (const auto& [name, value] : module.recipe.defines) needed |= value.find(spelling) != std::string::npos;
      for (const std::string& option : module.recipe.options) needed |= option.find(spelling) != std::string::npos;
      for (const auto& [name, uses] : module.uses) {
        needed |= name.find(spelling) != std::string::npos;
        for (const Use* use : uses) {
          for (const Passed& passed : use->passed) {
            needed |= element_of(passed.type.id) == type;
            for (const MemberValue& member : passed.members) needed |= element_of(member.value.type.id) == type;
          }
        }
      }
      if (needed) write("#include <", header, ">\n");
    }
  }

  void check(const Use& use) {
    const std::string& name = use.name;
    if (use.kind == schema::StepKind::Copy) {
      const auto& [is_pointer, type, text, members] = use.passed[0];
      assert_once(use.place,
                  concat("accy::signature::Variable<decltype(", qualified(name), "), ", spelled(type), ">::kFits"),
                  concat("the step copies ", text, " (", described(type), "), but ", name,
                         " is not a variable that holds that type"));
      return;
    }
    const size_t first = dialect_ == Dialect::Native ? 1 : 0;  // after the context
    const std::string signature = concat("accy::signature::Of<", type_of_function(name), ">::");
    assert_once(use.place, concat(signature, "kCount == ", first + use.passed.size() + use.workspace.has_value()),
                concat("the step passes ", use.passed.size(), " arguments", use.workspace ? " and a workspace" : "",
                       ", but ", name, " takes another number"));
    if (use.workspace) {
      assert_once(use.place, concat("accy::cpu::kTakesWorkspace<", type_of_function(name), workspace_inputs(use), '>'),
                  concat("the last parameter of ", name,
                         " must be constructible from an accy::cpu::Arena& and the values of `workspace`, with no "
                         "narrowing"));
    }
    for (size_t i = 0; i < use.passed.size(); ++i) {
      const auto& [is_pointer, type, text, members] = use.passed[i];
      const bool can_cast = !is_pointer && !is_identifier(text) && !is_by_address(type.id);
      assert_once(use.place, fits(concat(signature, "At<", first + i, '>'), is_pointer, type),
                  concat("argument ", i + 1, " of the step is ", text, " (", described(type),
                         is_pointer ? " buffer" : " scalar", "), but that parameter of ", name,
                         " differs in kind, width or alignment",
                         is_pointer ? pointer_advice(text)
                         : can_cast ? "; cast it, as in u64(...) or f64(...)"
                                    : ""));
    }
  }

  // Deriving has given each number the type of its member.
  void check_members(const Use& use) {
    for (const Passed& passed : use.passed) {
      for (const auto& [name, byte_offset, value, text, place] : passed.members) {
        const bool is_pointer = value.kind == Value::Kind::Buffer;
        if (!is_pointer && !is_by_address(value.type.id)) continue;
        const std::string member =
            concat("decltype(accy::signature::member(static_cast<", passed.type.cpp_name, "*>(nullptr)->", name, "))");
        assert_once(place, fits(member, is_pointer, value.type),
                    concat(passed.type.struct_name, '.', name, " is given ", text, " (", described(value.type),
                           is_pointer ? " buffer" : " scalar", "), but differs in kind, width or alignment",
                           is_pointer ? pointer_advice(text) : ""));
      }
    }
  }

  // One function serves all the uses of a name.
  void export_function(const std::vector<const Use*>& uses) {
    const Use& use = *uses[0];
    if (std::ranges::any_of(uses, [&](const Use* it) { return workspace_inputs(*it) != workspace_inputs(use); }))
      fail_at(use.place, "the values of `workspace` differ in type between entries that call ", use.name,
              "; cast them");
    const std::string address = address_of(use);
    blame(use.place);
    write("extern \"C\" __attribute__((__visibility__(\"default\"))) int ", host_symbol(use.name),
          "(const accy_host_call* accy_call) { return accy::cpu::");
    write(use.workspace ? concat("call_with_workspace<", type_of_function(use.name), workspace_inputs(use), '>')
                        : "call_native",
          '(', address, ", *accy_call); }\n");
  }

  Unit finish() && {
    const std::string resources = unit_.links.add(resource_folder());
    unit_.options.push_back(concat("-I", resources, "/families/include"));
    unit_.options.push_back(concat("-I", resources, "/include"));
    return std::move(unit_);
  }

 private:
  // A file is reached through its folder, so that it keeps its extension and finds its neighbours.
  std::vector<std::string> linked(const fs::path& folder, const std::vector<std::string>& options) {
    return with_paths_from(folder, options, [&](const fs::path& path) {
      return fs::is_regular_file(path) ? (unit_.links.add(folder_of(path)) / path.filename()).string()
                                       : unit_.links.add(path);
    });
  }

  static std::string described(const Type& type) {
    return type.id == 0 ? "a" : is_struct(type.id) ? type.struct_name : type_name(type.id);
  }

  std::string spelled(const Type& type) const {
    if (type.id == 0) return "void";
    if (is_struct(type.id)) return type.cpp_name;
    if (dialect_ != Dialect::Native) return cuda_type_name(type.id);
    if (lanes_of(type.id) != 0)
      return concat("accy::signature::Lanes<", spelled({element_of(type.id)}), ", ", lanes_of(type.id), '>');
    return type.id == ACCY_F16 || type.id == ACCY_BF16 ? "accy::" + type_name(type.id) : cuda_type_name(type.id);
  }

  // Their types, each after a comma.
  std::string workspace_inputs(const Use& use) const {
    std::string list;
    for (const Passed& input : use.workspace.value_or(std::vector<Passed>())) list += ", " + spelled(input.type);
    return list;
  }

  // `parameter` names a signature::Parameter.
  std::string fits(const std::string& parameter, bool is_pointer, const Type& type) const {
    return is_pointer ? concat(parameter, "::AsBuffer<", spelled(type), ", ", type.alignment, ", ", type.is_scratch,
                               ">::kFits")
                      : concat(parameter, "::AsScalar<", spelled(type), ">::kFits");
  }

  void assert_once(const SourceLocation& place, const std::string& condition, const std::string& message) {
    if (!asserted_.insert(condition).second) return;
    blame(place);
    write("static_assert(", condition, ", ", c_string_literal(message), ");\n");
  }

  Dialect dialect_;
  Unit unit_;
  std::set<std::string> asserted_;
  size_t aliases_ = 0;
};

}  // namespace

Job Unit::job(const std::string& purpose, const Tool& tool, std::vector<std::string> arguments) const {
  arguments.insert(arguments.end(), options.begin(), options.end());
  return {concat("compiling ", family->name, " for ", purpose), &tool, std::move(arguments), links, sources};
}

std::string host_symbol(const std::string& name) { return "accy_" + hex(Hash().add(name).value()); }

Unit module_unit(const Module& module, Dialect dialect) {
  UnitWriter writer(module.family(), dialect);
  writer.include_source(module);
  for (const auto& [name, passed] : module.structs) writer.check_layout(*passed);
  if (dialect != Dialect::Native) {
    for (const auto& [cpp, constant] : module.constants) writer.check_constant(*constant);
  }
  std::vector<std::string> addresses;
  for (const auto& [name, uses] : module.uses) {
    for (const Use* use : uses) {
      writer.check(*use);
      writer.check_members(*use);
    }
    if (dialect != Dialect::Cuda) writer.export_function(uses);
    addresses.push_back(address_of(*uses[0]));
  }
  Unit unit = std::move(writer).finish();
  unit.addresses = std::move(addresses);
  return unit;
}

Unit options_unit(const Module& module) {
  UnitWriter writer(module.family(), Dialect::Cuda);
  writer.set_up(module.recipe);
  return std::move(writer).finish();
}

Unit members_unit(const Module& module, Dialect dialect) {
  UnitWriter writer(module.family(), dialect);
  if (dialect == Dialect::Cuda) writer.include_half_headers(module);
  writer.set_up_for_headers();
  std::set<fs::path> headers;
  for (const auto& [name, passed] : module.structs) {
    if (headers.insert(passed->type.header).second) writer.include(passed->type.header);
  }
  for (const auto& [name, uses] : module.uses) {
    for (const Use* use : uses) writer.check_members(*use);
  }
  return std::move(writer).finish();
}

Unit layout_unit(const Family& family, const StructType& type, Dialect dialect) {
  UnitWriter writer(family, dialect);
  writer.set_up_for_headers();
  writer.include(type.header);
  writer.write_probe(type);
  return std::move(writer).finish();
}

Unit layout_unit(const Module& module, const StructType& type, Dialect dialect) {
  UnitWriter writer(module.family(), dialect);
  writer.include_source(module);
  writer.write_probe(type);
  return std::move(writer).finish();
}

Unit constants_unit(const Family& family, const std::vector<ConstantValue>& constants, Dialect dialect) {
  UnitWriter writer(family, dialect);
  writer.write_probe(constants);
  return std::move(writer).finish();
}

}  // namespace accy::generator
