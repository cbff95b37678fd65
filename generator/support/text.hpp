#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/lists.hpp"

namespace accy::generator {

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string join(const auto& items, std::string_view separator, auto to_text) {
  return join(mapped(items, to_text), separator);
}
// Leaves out empty parts.
std::vector<std::string> split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// 16 hex digits.
std::string hex(uint64_t value);
// The shortest text that reads back as the same number, and never as an integer.
std::string float_text(double value);

bool is_identifier(std::string_view text);
// Puts `_` for each character that an identifier cannot hold, and `prefix` before a text that cannot start one.
std::string as_identifier(std::string text, std::string_view prefix = "_");
// Identifiers joined by dots.
bool is_dotted_name(std::string_view text);
// Any text, as a C string literal that is also safe inside a comment.
std::string c_string_literal(std::string_view text);

// "; did you mean 'x'?" if one of `known` is close to `word`; else empty.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);
// "unknown KIND 'word'", the suggestion, and what is allowed.
std::string unknown(std::string_view kind, std::string_view word, const std::vector<std::string>& known);

}  // namespace accy::generator
