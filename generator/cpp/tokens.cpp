#include "cpp/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace accy::generator::cpp {
namespace {

bool is_word_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$'; }

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

// Up to the line break that no backslash precedes.
size_t line_length(std::string_view text) {
  for (size_t end = 0;; ++end) {
    end = std::min(text.find('\n', end), text.size());
    const std::string_view line = text.substr(0, end);
    if (end == text.size() || !(line.ends_with('\\') || line.ends_with("\\\r"))) return end;
  }
}

size_t token_length(std::string_view text) {
  if (text.starts_with("R\"")) {
    const size_t open = std::min(text.find('('), text.size());
    return length_through(text, ')' + std::string(text.substr(2, open - 2)) + '"', open);
  }
  size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  if (!is_word_part(text[0]))
    return text.starts_with("...") ? 3 : text.starts_with("::") || text.starts_with("->") ? 2 : 1;
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  while (end < text.size() && (is_word_part(text[end]) || (is_number && (text[end] == '\'' || text[end] == '.'))))
    ++end;
  return end;
}

}  // namespace

Text::Text(std::string_view source) {
  Token next;
  for (size_t length = 0; !(source = source.substr(length)).empty();) {
    if (source[0] == '#') {
      const std::string_view line = source.substr(1, (length = line_length(source)) - 1);
      const std::string_view words = line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
      const size_t open = words.find_first_of("\"<"), close = words.find_first_of("\">", open + 1);
      if (open == std::string_view::npos || close == std::string_view::npos) continue;
      const std::string_view name = words.substr(open + 1, close - open - 1);
      if (words.starts_with("include")) includes.push_back(name);
      if (std::isdigit(static_cast<unsigned char>(words[0])) != 0)
        next = {{}, name, words.find(" 3", close) != std::string_view::npos};
    } else if (source.starts_with("//")) {
      length = line_length(source);
    } else if (source.starts_with("/*")) {
      length = length_through(source, "*/", 2);
    } else if (std::isspace(static_cast<unsigned char>(source[0])) != 0) {
      length = 1;
    } else {
      next.text = source.substr(0, length = token_length(source));
      tokens.push_back(next);
    }
  }
}

std::string spelled(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    const bool follows_word = !text.empty() && (is_word_part(text.back()) || text.back() == '*' || text.back() == '>');
    if (text.ends_with(',') || (follows_word && is_word_part(token.text[0]))) text += ' ';
    text += token.text;
  }
  return text;
}

}  // namespace accy::generator::cpp
