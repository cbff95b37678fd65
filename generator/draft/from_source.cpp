// The preprocessed text shows the kernels, templates too. The compiler then gives their parameters' types, from the
// debug information of empty twins of them.
#include "draft/from_source.hpp"

#include "compile/debug_info.hpp"
#include "cpp/declarations.hpp"
#include "draft/templates.hpp"
#include "support/once.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

constexpr std::string_view kTwin = "accy_twin_";
const Architecture kDraftedGpu{Architecture::Kind::Ptx, 90};

Unit unit_of(const Family& family, const fs::path& source) {
  return module_unit({.recipe = {.family = &family, .sources = {source}}}, Dialect::Cuda);
}

// NVRTC is quicker but takes no host code, and older code may not be valid C++20.
void choose_compiler(const fs::path& source, const CudaTools& tools, Family& family) {
  const auto compile = [&] { tools.translate(unit_of(family, source), kDraftedGpu.cuda_version(), {"-w"}); };
  if (Problems ignored; !family.needs_nvcc && ignored.attempt(compile)) return;
  family.needs_nvcc = true;
  Problems problems;
  if (problems.attempt(compile)) return;
  std::vector<std::string>& options = family.project.cuda_options;
  options.insert(options.begin(), "-std=c++17");
  if (Problems ignored; !ignored.attempt(compile)) problems.fail_if_any();
}

std::string twin_of(const cpp::Declaration& original, size_t number, const std::vector<std::string>& parameters) {
  std::string text = concat("extern \"C\" __global__ void ", kTwin, number, '(', join(parameters, ", "), ") {}");
  // It would be dropped from an anonymous namespace, whose names its parent sees too.
  const auto end = std::ranges::find(original.namespaces, "");
  for (auto name = std::make_reverse_iterator(end); name != original.namespaces.rend(); ++name)
    text = concat("namespace ", *name, " { ", text, " }");
  return text + '\n';
}

// The name that follows `struct`, or that a typedef ends with.
std::string_view struct_defined_by(const cpp::Declaration& it) {
  if (it.is_function || it.body.empty() || it.body[0] != "{" || !it.template_parameters.empty()) return {};
  if (it.head[0] == "typedef") return it.body.back().text;
  const auto bases = std::ranges::find(it.head, ":", &cpp::Token::text);
  return bases == it.head.begin() ? "" : (bases - 1)->text;
}

class SourceReader {
 public:
  SourceReader(Unit unit, const CudaTools& tools, Draft& draft)
      : unit_(std::move(unit)),
        tools_(tools),
        draft_(draft),
        bytes_(tools.preprocess(unit_, kDraftedGpu.cuda_version())),
        text_(bytes_) {
    Once<std::string_view, bool> is_toolkits;
    for (cpp::Declaration& it : cpp::declarations_in(text_.tokens)) {
      const cpp::Token& last = it.head.back();
      if (!last.is_in_system_header &&
          !is_toolkits.get(last.file, [&] { return tools.is_toolkit_file(unit_, std::string(last.file)); }))
        declarations_.push_back(std::move(it));
    }
    for (const cpp::Declaration& it : declarations_) {
      const std::string_view defined = struct_defined_by(it);
      by_name_.emplace(defined.empty() ? it.name : defined, &it);
      if (!defined.empty()) add_struct(defined, it);
    }
  }

  void add_kernels() && {
    std::vector<const cpp::Declaration*> kernels;
    for (const cpp::Declaration& it : declarations_) {
      const size_t number = &it - declarations_.data();
      if (is_unfilled_constant(it)) unit_.text += twin_of(it, number, {concat("decltype(", it.name, ")* ", it.name)});
      if (!it.is_function || it.body.empty() || it.is_specialization || !it.has_attribute("global")) continue;
      std::vector<std::string> plain;
      for (const cpp::Tokens parameter : parameters_of(it)) {
        if (!depends_on_template(parameter, it)) plain.push_back(cpp::spelled(parameter));
      }
      unit_.text += twin_of(it, number, plain);
      kernels.push_back(&it);
    }
    if (kernels.empty()) return;
    twins_ = read_parameters(tools_.probe(unit_, kDraftedGpu), kTwin);
    for (const cpp::Declaration* kernel : kernels) {
      DraftKernel found = describe(*kernel);
      // Several sources may include one header.
      if (std::ranges::count(draft_.kernels, found.step_name, &DraftKernel::step_name) == 0)
        draft_.kernels.push_back(std::move(found));
    }
  }

 private:
  static bool is_unfilled_constant(const cpp::Declaration& it) {
    return !it.is_function && it.body.empty() && it.template_parameters.empty() && it.has_attribute("constant");
  }

  // Without their default values.
  static std::vector<cpp::Tokens> parameters_of(const cpp::Declaration& function) {
    std::vector<cpp::Tokens> parameters;
    for (const cpp::Tokens it : function.parameters) {
      if (cpp::spelled(it) != "void")
        parameters.emplace_back(it.begin(), std::ranges::find(it, "=", &cpp::Token::text));
    }
    return parameters;
  }

  void add_struct(std::string_view name, cpp::Declaration it) {
    it.name = name;
    const StructType type{it.qualified_name(), unit_.links.real_path(std::string(it.head.back().file))};
    draft_.structs.emplace(name, type);
    // The compiler knows `typedef struct Tag {...} Name` by its tag.
    if (it.head[0] == "typedef" && it.head.size() > 2) draft_.structs.emplace(it.head.back().text, type);
  }

  const std::vector<std::vector<LayoutMember>>& twin_parameters(const cpp::Declaration& original) const {
    const auto found = twins_.find(concat(kTwin, &original - declarations_.data()));
    if (found == twins_.end()) fail("the compiler's debug information does not describe ", original.name);
    return found->second;
  }

  // The declarations whose names the kernel mentions, however indirectly.
  std::set<const cpp::Declaration*> reachable_from(const cpp::Declaration& kernel) const {
    std::set<const cpp::Declaration*> reached{&kernel};
    for (std::vector pending{&kernel}; !pending.empty();) {
      const cpp::Declaration& next = *pending.back();
      pending.pop_back();
      for (const cpp::Tokens tokens : {next.head, next.body}) {
        for (const cpp::Token& token : tokens) {
          for (auto [it, end] = by_name_.equal_range(token.text); it != end; ++it) {
            if (!it->second->has_attribute("global") && reached.insert(it->second).second)
              pending.push_back(it->second);
          }
        }
      }
    }
    return reached;
  }

  void note_needs(const cpp::Declaration& used, DraftKernel& kernel) const {
    if (is_unfilled_constant(used)) kernel.constants[used.qualified_name()] = twin_parameters(used).at(0).at(0);
    for (const cpp::Tokens tokens : {used.head, used.body}) {
      for (auto word = tokens.begin(); word != tokens.end(); ++word) {
        kernel.is_cooperative |= *word == "this_grid";
        if (*word != "extern") continue;
        const cpp::Declaration statement{.head = {word, std::find(word, tokens.end(), ";")}};
        kernel.has_dynamic_shared_memory |= statement.has_attribute("shared");
      }
    }
  }

  DraftKernel describe(const cpp::Declaration& declaration) const {
    DraftKernel kernel{.name = std::string(declaration.name)};
    auto compiled = twin_parameters(declaration).begin();
    for (const cpp::Tokens tokens : parameters_of(declaration)) {
      if (depends_on_template(tokens, declaration)) {
        kernel.parameters.push_back(dependent_parameter(tokens, declaration));
        continue;
      }
      if (compiled == twin_parameters(declaration).end())
        fail("the compiler's debug information lacks a parameter of ", kernel.name);
      DraftParameter& parameter = kernel.parameters.emplace_back(DraftParameter{*compiled++});
      LayoutMember& own = parameter.members[0];
      parameter.cpp_type = plain_type_of(tokens, own.name);
      const std::string unqualified = parameter.cpp_type.substr(parameter.cpp_type.rfind(':') + 1);
      // The step names the struct from outside the kernel's namespace.
      if (draft_.structs.contains(unqualified))
        parameter.cpp_type = draft_.structs.at(own.struct_name = unqualified).cpp_name;
    }
    name_template(declaration, text_.tokens, kernel);
    for (const cpp::Declaration* used : reachable_from(declaration)) note_needs(*used, kernel);
    return kernel;
  }

  Unit unit_;
  const CudaTools& tools_;
  Draft& draft_;
  std::string bytes_;
  cpp::Text text_;
  std::vector<cpp::Declaration> declarations_;  // of the project's own files
  std::multimap<std::string_view, const cpp::Declaration*> by_name_;
  std::map<std::string, std::vector<std::vector<LayoutMember>>> twins_;
};

}  // namespace

void add_source_kernels(const fs::path& source, const CudaTools& tools, Draft& draft) {
  Family family{.file = "family.yaml", .name = source, .needs_nvcc = draft.needs_nvcc, .project = draft.project};
  choose_compiler(source, tools, family);
  draft.needs_nvcc = family.needs_nvcc;
  draft.project = family.project;
  // The twins repeat text that nvcc has preprocessed.
  family.needs_nvcc = true;
  SourceReader(unit_of(family, source), tools, draft).add_kernels();
}

}  // namespace accy::generator
