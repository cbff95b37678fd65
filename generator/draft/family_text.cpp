#include "draft/family_text.hpp"

#include "model/schemas.hpp"
#include "support/text.hpp"
#include "support/types.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {
namespace {

using MemberKind = LayoutMember::Kind;
const std::string kTodo(kUnfinished);

class FamilyWriter {
 public:
  FamilyWriter(const DraftKernel& kernel, const Draft& draft, const fs::path& folder)
      : kernel_(kernel), draft_(draft), folder_(folder) {
    for (const auto& [name, value] : kernel.template_parameters)
      parameters_ += concat("    ", renamed_[name] = claim(name, true), ": ", value.empty() ? kTodo : value, '\n');
    for (const DraftParameter& parameter : kernel.parameters) passed_.push_back(pass(parameter));
    has_own_args_ = has_own_args_ || !kernel.constants.empty();
    for (const auto& [name, pointer] : kernel.constants) add_constant(name, pointer);
  }

  std::string text(const std::string& name) const {
    const auto section = [](const char* key, const std::string& lines) {
      return lines.empty() ? "" : concat("  ", key, ":\n", lines);
    };
    return concat("- family: ", name, '\n', section("parameters", parameters_),
                  section("types", types_.empty() ? "" : macros_remark() + types_),
                  arguments_.empty() ? "  arguments: []\n" : section("arguments", arguments_), source_text(),
                  section("steps", copies_ + launch_text()), kernel_.runs_on_cpu ? "  cpu: emulated\n" : "");
  }

 private:
  std::string relative(const fs::path& path) const { return fs::relative(fs::absolute(path), fs::absolute(folder_)); }

  // Manifests give a parameter's value under its name, so that must not be one of their own keys.
  std::string claim(const std::string& wanted, bool is_parameter = false) {
    const std::string base = as_identifier(replace_all(wanted, "]", ""));
    const auto is_free = [&](const std::string& name) {
      return !is_reserved_name(name) && name != kTodo &&
             !(is_parameter && std::ranges::count(schemas::kInstance.keys, name) != 0) && names_.insert(name).second;
    };
    std::string name = base;
    for (int number = 2; !is_free(name); ++number) name = concat(base, '_', number);
    return name;
  }

  std::string pattern(std::string text) const {
    for (const auto& [name, own] : renamed_) text = replace_all(text, concat('{', name, '}'), concat('{', own, '}'));
    return yaml_scalar(text);
  }

  std::string type_of(const LayoutMember& member) {
    if (member.type != 0) return type_name(member.type);
    const auto found = draft_.structs.find(member.struct_name);
    if (found == draft_.structs.end()) return kTodo;
    const auto [known, is_new] = struct_names_.try_emplace(member.struct_name);
    if (is_new) {
      types_ +=
          concat("    ", known->second = claim(member.struct_name), ": {cpp: ", yaml_scalar(found->second.cpp_name),
                 ", header: ", yaml_scalar(relative(found->second.header)), "}\n");
    }
    return known->second;
  }

  // Returns its name. Past the limit on arguments, the user must give the value in the step.
  std::string add_argument(const std::string& wanted, const LayoutMember& member, const std::string& type,
                           const std::string& remark = {}, const std::string& length = kTodo) {
    if (++argument_count_ > program::kMaxArguments) return kTodo;
    const std::string name = claim(wanted.empty() ? concat("arg", argument_count_ - 1) : wanted);
    const bool is_buffer = member.kind == MemberKind::Pointer;
    arguments_ += concat("    - {name: ", name, ", ",
                         !is_buffer               ? "scalar"
                         : member.points_to_const ? "in"
                                                  : "inout",
                         ": ", type, is_buffer ? concat(", shape: [", length, ']') : "", '}',
                         remark.empty() ? "" : "  # ", remark, '\n');
    return name;
  }

  std::string pass_dim3(const std::string& name) {
    has_own_args_ = true;
    std::vector<std::string> sizes;
    for (const char* axis : {"_x", "_y", "_z"}) sizes.push_back(add_argument(name + axis, {}, "u32"));
    return yaml_scalar(concat("dim3(", join(sizes, ", "), ')'));
  }

  std::string pass_fields(const DraftParameter& parameter) {
    has_own_args_ = true;
    const size_t prefix = parameter.members[0].name.empty() ? 0 : parameter.members[0].name.size() + 1;
    // The members of a template are not known.
    std::string fields = parameter.members[0].bits == 0 ? concat("\n            ", kTodo, ": ", kTodo) : "";
    uint64_t end = 0;  // of what is filled: a vector covers its lanes, and a union's first member the others
    for (const LayoutMember& member : std::span(parameter.members).subspan(1)) {
      const bool is_dim3 = member.struct_name == "dim3" && member.kind == MemberKind::Aggregate;
      if (member.bit_offset < end || (member.kind == MemberKind::Aggregate && member.type == 0 && !is_dim3)) continue;
      end = member.bit_offset + member.bits;
      const std::string name = member.name.substr(prefix);
      const std::string value = member.kind == MemberKind::BitField ? kTodo
                                : is_dim3                           ? pass_dim3(name)
                                                                    : add_argument(name, member, type_of(member));
      fields += concat("\n            ", name, ": ", value);
    }
    return concat("struct: ", pattern(parameter.cpp_type), "\n          fields:", fields.empty() ? " {}" : fields);
  }

  std::string pass(const DraftParameter& parameter) {
    const LayoutMember& own = parameter.members[0];
    has_own_args_ = has_own_args_ || parameter.is_null;
    if (parameter.is_null) return "null";
    if (own.kind == MemberKind::Aggregate && own.type == 0)
      return own.struct_name == "dim3" ? pass_dim3(own.name) : pass_fields(parameter);
    const auto symbolic = renamed_.find(parameter.template_parameter);
    return add_argument(own.name, own, symbolic != renamed_.end() ? symbolic->second : type_of(own), parameter.remark);
  }

  void add_constant(const std::string& cpp_name, LayoutMember variable) {
    const uint64_t count = variable.pointee_count;
    variable.kind = count == 1 ? MemberKind::Number : MemberKind::Pointer;
    variable.points_to_const = true;
    const std::string name =
        add_argument(variable.name, variable, type_of(variable), {}, count != 0 ? concat(count) : kTodo);
    copies_ += concat("    - {copy: ", name, ", to: ", yaml_scalar(cpp_name), "}\n");
  }

  std::string macros_remark() const {
    return draft_.project.macros.empty() ? ""
                                         : "    # These headers do not see `options`. If they need the macros, give "
                                           "those to `accy build` with -D.\n";
  }

  std::string source_text() const {
    const auto from_folder = [&](const fs::path& path) { return relative(path); };
    const auto sources = mapped(kernel_.ready_files.empty() ? draft_.sources : kernel_.ready_files, from_folder);
    const auto includes = mapped(draft_.project.include_folders, from_folder);
    std::vector<std::string> options = with_paths_from({}, draft_.project.cuda_options, from_folder);
    for (const std::string& macro : draft_.project.macros) options.push_back("-D" + macro);
    return concat("  source: ", sources.size() == 1 ? yaml_scalar(sources[0]) : yaml_list(sources), '\n',
                  draft_.needs_nvcc ? "  compiler: nvcc\n" : "",
                  includes.empty() ? "" : concat("  includes: ", yaml_list(includes), '\n'),
                  options.empty() ? "" : concat("  options: ", yaml_list(options), '\n'));
  }

  std::string launch_text() const {
    const auto [x, y, z] = kernel_.block;
    std::string text =
        concat("    - kernel: ", pattern(kernel_.step_name), "\n      grid: [", kTodo, "]\n      block: [",
               x == 0       ? kTodo
               : y * z == 1 ? concat(x)
                            : concat(x, ", ", y, ", ", z),
               "]\n");
    if (kernel_.has_dynamic_shared_memory) text += concat("      shared_bytes: ", kTodo, '\n');
    if (kernel_.is_cooperative) text += "      cooperative: true\n";
    if (!has_own_args_) return text;
    if (std::ranges::none_of(passed_, [](const std::string& it) { return it.starts_with("struct: "); }))
      return concat(text, "      args: [", join(passed_, ", "), "]\n");
    return concat(text, "      args:\n        - ", join(passed_, "\n        - "), '\n');
  }

  const DraftKernel& kernel_;
  const Draft& draft_;
  const fs::path& folder_;
  std::set<std::string> names_;
  std::map<std::string, std::string> renamed_,
      struct_names_;  // the family's names for the template's parameters and structs
  std::string parameters_, types_, arguments_, copies_;
  std::vector<std::string> passed_;
  size_t argument_count_ = 0;
  bool has_own_args_ = false;
};

}  // namespace

std::string family_text(const std::string& name, const DraftKernel& kernel, const Draft& draft,
                        const fs::path& folder) {
  return FamilyWriter(kernel, draft, folder).text(name);
}

}  // namespace accy::generator
