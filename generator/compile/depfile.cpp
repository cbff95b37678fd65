#include "compile/depfile.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

std::string escaped(const std::string& name) {
  if (name.find_first_of("\n\r\t\\") != std::string::npos) {
    fail("a depfile cannot name ", c_string_literal(name), ", which has a line break, a tab or a backslash");
  }
  return replace_all(replace_all(replace_all(name, "$", "$$"), "#", "\\#"), " ", "\\ ");
}

}  // namespace

std::vector<std::string> parse_depfile(std::string_view text) {
  std::vector<std::string> names(1);
  for (size_t i = text.find(':') + 1; i < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      names.back() += text[++i];
    } else if (pair == "\\\n" || text[i] == ' ' || text[i] == '\n' || text[i] == '\t') {
      if (!names.back().empty()) names.emplace_back();
    } else {
      names.back() += text[i];
    }
  }
  if (names.back().empty()) names.pop_back();
  return names;
}

std::string format_depfile(const std::string& target, const std::vector<std::string>& prerequisites) {
  std::string text = escaped(target) + ':';
  for (const std::string& name : prerequisites) text += " \\\n  " + escaped(name);
  return text + '\n';
}

}  // namespace accy::generator
