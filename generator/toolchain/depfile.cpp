#include "toolchain/depfile.hpp"

#include "support/error.hpp"
#include "support/files.hpp"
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
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      names.back() += text[++i];
    } else if (pair == "\\\n" || text[i] == ' ' || text[i] == '\n' || text[i] == '\t') {
      if (!names.back().empty()) names.emplace_back();
    } else {
      names.back() += text[i];
    }
  }
  // nvcc puts a space between the target and its colon.
  for (size_t i = 1; i < names.size(); ++i) {
    if (names[i] == ":") names[i - 1].clear();
  }
  std::erase_if(names, [](const std::string& name) { return name.empty() || name.ends_with(':'); });
  return names;
}

std::vector<std::string> parse_linker_depfile(std::string_view text) {
  std::vector<std::string> names;
  for (std::string line : split(text, '\n')) {
    if (!line.ends_with(':')) continue;
    line.pop_back();
    names.push_back(line.find('\\') == std::string::npos ? line : join(parse_depfile(line), " "));
  }
  return names;
}

std::string format_depfile(const std::string& target, const std::vector<std::string>& prerequisites,
                           bool always_stale) {
  std::string text = escaped(target) + ':';
  for (const std::string& name : prerequisites) text += " \\\n  " + escaped(name);
  if (!always_stale) return text + '\n';
  const std::string missing = escaped(fs::absolute(target + ".always"));
  return concat(text, " \\\n  ", missing, '\n', missing, ":\n");
}

}  // namespace accy::generator
