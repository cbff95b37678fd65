#include "ptx/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

#include "support/error.hpp"

namespace accy::generator::ptx {
namespace {

bool is_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$'; }

size_t token_length(std::string_view text) {
  const auto at = [&](size_t index) { return index < text.size() ? text[index] : '\0'; };
  size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  if (text.starts_with("<<") || text.starts_with(">>")) return 2;
  if (!is_letter(text[0]) && text[0] != '%' && text[0] != '.') return 1;
  const bool is_decimal = std::isdigit(static_cast<unsigned char>(text[0])) != 0 &&
                          std::string_view("xXfFdD").find(at(1)) == std::string_view::npos;
  for (;; ++end) {
    const bool is_exponent_sign = is_decimal && (at(end) == '-' || at(end) == '+') && (at(end - 1) | 0x20) == 'e';
    if (at(end) == ':' && at(end + 1) == ':') {
      ++end;
    } else if (!is_letter(at(end)) && !is_exponent_sign && (at(end) != '.' || text[0] == '.')) {
      return end;
    }
  }
}

int precedence(std::string_view sign) {
  if (sign == "*" || sign == "/") return 6;
  if (sign == "+" || sign == "-") return 5;
  if (sign == "<<" || sign == ">>") return 4;
  return sign == "&" ? 3 : sign == "^" ? 2 : sign == "|" ? 1 : 0;
}

}  // namespace

void Tokens::advance() {
  for (;;) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with("//") && !rest_.starts_with("/*")) break;
    const std::string_view end = rest_[1] == '/' ? "\n" : "*/";
    const size_t found = rest_.find(end);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  }
  current_ = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
  rest_.remove_prefix(current_.size());
}

std::string_view Tokens::next() {
  if (current_.empty()) fail("the PTX ends too soon");
  const std::string_view token = current_;
  advance();
  return token;
}

bool Tokens::take(std::string_view token) {
  if (current_ != token) return false;
  advance();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!take(token)) fail("the PTX has '", current_, "' where '", token, "' belongs");
}

void Tokens::skip_through(std::string_view token) {
  while (next() != token) continue;
}

void Tokens::skip_line() {
  rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
  advance();
}

std::string_view Tokens::braces() {
  const char* begin = current_.data();
  expect("{");
  for (int depth = 1;;) {
    const std::string_view token = next();
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    if (depth == 0) return {begin, token.end()};
  }
}

uint64_t Tokens::factor() {
  if (take("-")) return -factor();
  if (take("+")) return factor();
  if (take("~")) return ~factor();
  if (take("WARP_SZ")) return 32;
  if (take("(")) {
    const uint64_t value = integer();
    expect(")");
    return value;
  }
  if (!at_number()) fail("the PTX has '", current_, "' where a number belongs");
  const std::string digits(next());
  const bool is_binary = digits.starts_with("0b") || digits.starts_with("0B");
  return std::strtoull(digits.c_str() + (is_binary ? 2 : 0), nullptr, is_binary ? 2 : 0);
}

uint64_t Tokens::expression(int least_precedence) {
  uint64_t left = factor();
  while (precedence(current_) > least_precedence) {
    const std::string_view sign = next();
    const uint64_t right = expression(precedence(sign));
    switch (sign[0]) {
      case '*': left *= right; break;
      case '/': left = right == 0 || right == UINT64_MAX ? left * right : int64_t(left) / int64_t(right); break;
      case '+': left += right; break;
      case '-': left -= right; break;
      case '<': left <<= right % 64; break;
      case '>': left = static_cast<int64_t>(left) >> right % 64; break;
      case '&': left &= right; break;
      case '^': left ^= right; break;
      default: left |= right;
    }
  }
  return left;
}

}  // namespace accy::generator::ptx
