#include "cpp/declarations.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator::cpp {
namespace {

// Parentheses after these hold no parameters.
constexpr std::array<std::string_view, 10> kSpecifiers{
    "__attribute__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__align__",
    "alignas",       "decltype",          "noexcept",         "requires",    "asm"};

bool opens(const Token& token) { return token == "(" || token == "[" || token == "{"; }
bool closes(const Token& token) { return token == ")" || token == "]" || token == "}"; }

// The index after the bracket at `first` and its partner. Angle brackets count only outside the others.
size_t after_brackets(Tokens tokens, size_t first) {
  const bool is_angle = tokens[first] == "<";
  size_t depth = 0, index = first;
  do {
    const Token& token = tokens[index];
    if (is_angle && (token == ";" || token == "{" || closes(token))) return first + 1;  // it was a comparison
    depth += is_angle ? (token == "<") - (token == ">") : opens(token) - closes(token);
    index = is_angle && opens(token) ? after_brackets(tokens, index) : index + 1;
  } while (depth != 0 && index < tokens.size());
  return index;
}

size_t after_item(Tokens tokens, size_t index) {
  return opens(tokens[index]) || tokens[index] == "<" ? after_brackets(tokens, index) : index + 1;
}

void read_head(Declaration& declaration) {
  const Tokens head = declaration.head;
  std::string_view last_name;
  for (size_t i = 0; i < head.size(); i = after_item(head, i)) {
    const bool follows_specifier = i > 0 && std::ranges::count(kSpecifiers, head[i - 1].text) != 0;
    if (head[i] == "template") {
      if (i + 1 < head.size() && head[i + 1] == "<")
        declaration.template_parameters = items_in_brackets(head.subspan(i + 1));
      declaration.is_specialization = declaration.template_parameters.empty();
    } else if (head[i] == "(" && !follows_specifier) {
      declaration.is_function = true;
      declaration.name = last_name;
      declaration.parameters = items_in_brackets(head.subspan(i));
    } else if (is_identifier(head[i].text) && std::ranges::count(kSpecifiers, head[i].text) == 0) {
      last_name = head[i].text;
    }
  }
  if (!declaration.is_function) declaration.name = last_name;
}

class Outliner {
 public:
  explicit Outliner(Tokens tokens) : tokens_(tokens) {
    while (next_ < tokens_.size()) {
      if (tokens_[next_] != "}") {
        read_statement();
        continue;
      }
      ++next_;
      if (depths_.empty()) continue;
      namespaces_.resize(depths_.back());
      depths_.pop_back();
    }
  }

  std::vector<Declaration> declarations;

 private:
  // Moves to the next of these signs that is in no brackets.
  Tokens take_until(std::string_view signs) {
    const size_t first = next_;
    const auto is_sign = [&](const Token& it) { return it.text.size() == 1 && signs.find(it.text[0]) != signs.npos; };
    while (next_ < tokens_.size() && !is_sign(tokens_[next_])) {
      const bool names_operator = tokens_[next_] == "operator";
      next_ = after_item(tokens_, next_);
      while (names_operator && next_ < tokens_.size() && tokens_[next_] != "(" && tokens_[next_] != ";") ++next_;
    }
    return tokens_.subspan(first, next_ - first);
  }

  bool is_at(std::string_view sign) const { return next_ < tokens_.size() && tokens_[next_] == sign; }

  // Returns whether `head` opens a namespace, or a block of `extern "C"`.
  bool enter(Tokens head) {
    const auto keyword = std::ranges::find(head, "namespace", &Token::text);
    if (keyword == head.end() && (head.size() < 2 || head[head.size() - 2] != "extern")) return false;
    depths_.push_back(namespaces_.size());
    ++next_;
    if (keyword == head.end()) return true;
    for (auto word = keyword + 1; word != head.end() && *word != "__attribute__"; ++word) {
      if (is_identifier(word->text)) namespaces_.emplace_back(word->text);
    }
    if (namespaces_.size() == depths_.back()) namespaces_.emplace_back();
    return true;
  }

  void read_statement() {
    Declaration declaration{.namespaces = namespaces_, .head = take_until(";{}=")};
    if (is_at("{") && enter(declaration.head)) return;
    read_head(declaration);
    if (is_at("{") && declaration.is_function) {
      const size_t first = std::exchange(next_, after_brackets(tokens_, next_));
      declaration.body = tokens_.subspan(first, next_ - first);
    } else {
      declaration.body = take_until(";}");
      if (is_at(";")) ++next_;
    }
    if (!declaration.name.empty()) declarations.push_back(std::move(declaration));
  }

  Tokens tokens_;
  size_t next_ = 0;
  std::vector<std::string> namespaces_;
  std::vector<size_t> depths_;  // of namespaces_, before each open brace
};

}  // namespace

std::string Declaration::qualified_name() const {
  std::string text;
  for (const std::string& each : namespaces) text += each.empty() ? "" : each + "::";
  return concat(text, name);
}

bool Declaration::has_attribute(std::string_view attribute) const {
  const std::array<std::string_view, 5> expanded{"__attribute__", "(", "(", attribute, ")"};
  return std::ranges::count(head, concat("__", attribute, "__"), &Token::text) != 0 ||
         !std::ranges::search(head, expanded, {}, &Token::text).empty();
}

std::vector<Declaration> declarations_in(Tokens tokens) { return std::move(Outliner(tokens).declarations); }

std::vector<Tokens> items_in_brackets(Tokens tokens) {
  const size_t end = after_brackets(tokens, 0);
  const Tokens inside = tokens.subspan(1, std::max<size_t>(end, 2) - 2);
  std::vector<Tokens> items;
  for (size_t first = 0, i = 0; first < inside.size(); i = first) {
    while (i < inside.size() && inside[i] != ",") i = after_item(inside, i);
    items.push_back(inside.subspan(first, i - first));
    first = i + 1;
  }
  return items;
}

}  // namespace accy::generator::cpp
