// The words and signs of C++ text, preprocessed or not. Comments and directives are left out.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace accy::generator::cpp {

struct Token {
  bool operator==(std::string_view other) const { return text == other; }

  std::string_view text;
  std::string_view file;  // as the preprocessor's last line marker names it
  bool is_in_system_header = false;
};
using Tokens = std::span<const Token>;

struct Text {
  // It refers to `source`.
  explicit Text(std::string_view source);

  std::vector<Token> tokens;
  std::vector<std::string_view> includes;  // without their quotes or brackets
};

// With a space between two tokens only where one is needed or usual.
std::string spelled(Tokens tokens);

}  // namespace accy::generator::cpp
