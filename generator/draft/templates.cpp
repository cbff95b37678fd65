#include "draft/templates.hpp"

#include "document/fields.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

auto find_token(cpp::Tokens tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &cpp::Token::text);
}
bool has_token(cpp::Tokens tokens, std::string_view text) { return find_token(tokens, text) != tokens.end(); }

// The last word before any default value or array's size.
std::string_view declared_name(cpp::Tokens tokens) {
  const auto end = std::min(find_token(tokens, "="), find_token(tokens, "["));
  return end - tokens.begin() > 1 && is_identifier((end - 1)->text) ? (end - 1)->text : "";
}

bool is_template_parameter(std::string_view word, const cpp::Declaration& kernel) {
  return !word.empty() && std::ranges::count(kernel.template_parameters, word, declared_name) != 0;
}

std::vector<cpp::Token> type_tokens(cpp::Tokens parameter, std::string_view name) {
  const std::set<std::string_view> dropped{"const", "volatile", "struct", "__restrict__", "__restrict", "*", "&", name};
  std::vector<cpp::Token> kept;
  int depth = 0;  // a template's arguments stay whole
  for (size_t i = 0; i < parameter.size() && (depth != 0 || parameter[i] != "["); ++i) {
    depth += (parameter[i] == "<") - (parameter[i] == ">");
    if (parameter[i] == "__attribute__") {
      i += cpp::items_in_brackets(parameter.subspan(i + 1)).at(0).size() + 2;
    } else if (depth != 0 || !dropped.contains(parameter[i].text)) {
      kept.push_back(parameter[i]);
    }
  }
  return kept;
}

bool is_enumerator(const std::string& word, cpp::Tokens text) {
  bool is_in_enum = false;
  for (const cpp::Token& token : text) {
    is_in_enum = token == "enum" || (is_in_enum && token != "}" && token != ";" && token != "class");
    if (is_in_enum && token == word) return true;
  }
  return false;
}

// As a family's parameter takes it; else empty.
std::string parameter_value(const std::string& cpp, cpp::Tokens text) {
  if (parse_integer(cpp) || parse_boolean(cpp)) return cpp;
  for (const std::string& name : type_names()) {
    const std::string spelling = cuda_type_name(*find_type(name));
    if (cpp == spelling || "__" + cpp == spelling || cpp + " int" == spelling) return name;
  }
  return is_identifier(cpp) && is_enumerator(cpp, text) ? cpp : "";
}

std::vector<cpp::Tokens> first_arguments(const cpp::Declaration& kernel, cpp::Tokens text) {
  for (size_t i = 0; i + 2 < text.size(); ++i) {
    if (text[i] == kernel.name && text[i + 1] == "<" && text[i + 2] != "<" && !text[i].is_in_system_header)
      return cpp::items_in_brackets(text.subspan(i + 1));
  }
  return {};
}

}  // namespace

std::string plain_type_of(cpp::Tokens parameter, std::string_view name) {
  return cpp::spelled(type_tokens(parameter, name));
}

bool depends_on_template(cpp::Tokens parameter, const cpp::Declaration& kernel) {
  return std::ranges::any_of(parameter, [&](const cpp::Token& it) { return is_template_parameter(it.text, kernel); });
}

DraftParameter dependent_parameter(cpp::Tokens parameter, const cpp::Declaration& kernel) {
  const std::string_view last = declared_name(parameter), name = is_template_parameter(last, kernel) ? "" : last;
  const auto star = std::min(find_token(parameter, "*"), find_token(parameter, "["));
  LayoutMember own{.name = std::string(name),
                   .kind = star != parameter.end() ? LayoutMember::Kind::Pointer : LayoutMember::Kind::Number};
  own.points_to_const = find_token(parameter, "const") < star;

  const std::vector<cpp::Token> type = type_tokens(parameter, name);
  if (type.size() == 1 && is_template_parameter(type[0].text, kernel) &&
      std::ranges::count(parameter, "*", &cpp::Token::text) < 2)
    return {.members = {own}, .template_parameter = std::string(type[0].text)};
  DraftParameter draft{.members = {own}, .remark = cpp::spelled(parameter)};
  if (star != parameter.end() || type.empty() || type.back() != ">") return draft;
  draft.members[0].kind = LayoutMember::Kind::Aggregate;
  for (const cpp::Token& it : type)
    draft.cpp_type +=
        is_template_parameter(it.text, kernel) ? concat('{', it.text, '}') : concat(it.text, it == "," ? " " : "");
  return draft;
}

void name_template(const cpp::Declaration& declaration, cpp::Tokens text, DraftKernel& kernel) {
  kernel.step_name = declaration.qualified_name();
  if (declaration.template_parameters.empty()) return;
  const std::vector<cpp::Tokens> used = first_arguments(declaration, text);
  std::vector<std::string> holes;
  for (const cpp::Tokens parameter : declaration.template_parameters) {
    const std::string name(declared_name(parameter));
    // What follows can only be left to its default.
    if (name.empty() || has_token(parameter, "enable_if") || has_token(parameter, "enable_if_t")) break;
    std::string value = holes.size() < used.size() ? parameter_value(cpp::spelled(used[holes.size()]), text) : "";
    if (value.empty() && has_token(parameter, "="))
      value = parameter_value(cpp::spelled({find_token(parameter, "=") + 1, parameter.end()}), text);
    const auto is_its_buffer = [&](const DraftParameter& it) {
      return it.template_parameter == name && it.members[0].kind == LayoutMember::Kind::Pointer;
    };
    if (value.empty() && std::ranges::any_of(kernel.parameters, is_its_buffer)) value = "f32";
    kernel.template_parameters.emplace_back(name, value);
    holes.push_back(concat('{', name, '}'));
  }
  kernel.step_name += concat('<', join(holes, ", "), '>');
}

}  // namespace accy::generator
