#include "expression/syntax.hpp"

#include <algorithm>
#include <cctype>

#include "document/fields.hpp"
#include "document/limits.hpp"
#include "expression/operators.hpp"

namespace accy::generator {
namespace {

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

class Parser {
 public:
  Parser(const std::string& text, const SourceLocation& place) : text_(text), rest_(text), place_(place) {}

  AstNode whole() {
    AstNode term = conditional();
    if (!skip_space().empty()) expected("an operator");
    return term;
  }

 private:
  // Bounds the parser's own recursion, which brackets deepen without deepening the tree.
  class Descent {
   public:
    explicit Descent(Parser& parser) : parser_(parser) { parser_.check_depth(++parser_.descents_); }
    ~Descent() { --parser_.descents_; }

   private:
    Parser& parser_;
  };

  AstNode conditional() {
    const Descent descent(*this);
    AstNode condition = binary(1);
    if (!take("?")) return condition;
    AstNode chosen = conditional();
    if (!take(":")) expected("':'");
    return applied("?:", std::move(condition), std::move(chosen), conditional());
  }

  AstNode binary(int lowest_precedence) {
    AstNode left = unary();
    while (true) {
      skip_space();
      const auto* next = std::ranges::find_if(
          kOperators, [&](const Operator& op) { return !op.is_function() && rest_.starts_with(op.spelling); });
      if (next == kOperators.end() || next->precedence < lowest_precedence) return left;
      take(next->spelling);
      AstNode right = binary(next->precedence + 1);
      left = applied(next->spelling, std::move(left), std::move(right));
    }
  }

  AstNode unary() {
    const bool negated = take("-");
    if (!negated && !take("!")) return primary();
    const Descent descent(*this);
    return applied(negated ? "negate" : "!", unary());
  }

  AstNode primary() {
    if (take("(")) {
      AstNode inner = conditional();
      if (!take(")")) expected("')'");
      return inner;
    }
    if (take("'") || take("\"")) {
      const char quote = rest_.data()[-1];
      AstNode word{AstNode::Kind::Word, take_word()};
      if (word.text.empty() || !take({&quote, 1})) expected("a word and its closing quote");
      return word;
    }
    if (!rest_.empty() && (std::isdigit(static_cast<unsigned char>(rest_[0])) != 0 || rest_[0] == '.')) return number();
    AstNode name{AstNode::Kind::Name, take_word()};
    if (name.text.empty()) expected("a value");
    if (!take("(")) return name;
    name.kind = AstNode::Kind::Call;
    do {
      adopt(name, conditional());
    } while (take(","));
    if (!take(")")) expected("')'");
    return name;
  }

  AstNode number() {
    const bool is_hex = rest_.starts_with("0x");
    std::string digits = take_word();
    if (take_adjacent('.')) digits += '.' + take_word();
    if (!is_hex && (digits.ends_with('e') || digits.ends_with('E'))) {
      if (take_adjacent('-')) digits += '-' + take_word();
      if (take_adjacent('+')) digits += take_word();
    }
    if (parse_integer(digits)) return {AstNode::Kind::Integer, digits};
    if (digits.find_first_of(".eE") != std::string::npos && parse_float(digits)) return {AstNode::Kind::Float, digits};
    fail_at(place_, "in `", text_, "`, '", digits, "' is not a number that fits 64 bits");
  }

  template <typename... Operands>
  AstNode applied(std::string_view spelling, Operands... operands) {
    AstNode term{AstNode::Kind::Operator, std::string(spelling)};
    (adopt(term, std::move(operands)), ...);
    return term;
  }

  void adopt(AstNode& parent, AstNode operand) const {
    parent.depth = std::max(parent.depth, operand.depth + 1);
    check_depth(parent.depth);
    parent.operands.push_back(std::move(operand));
  }

  void check_depth(size_t depth) const {
    if (depth > limits::kExpressionDepth) {
      fail_at(place_, "the expression is nested deeper than the limit of ", limits::kExpressionDepth);
    }
  }

  std::string_view skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  bool take(std::string_view token) {
    if (!skip_space().starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool take_adjacent(char c) { return rest_.starts_with(c) && take({&c, 1}); }

  std::string take_word() {
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_word_character));
    rest_.remove_prefix(word.size());
    return word;
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (!rest_.empty()) fail_at(place_, "in `", text_, "`, expected ", what, " at `", rest_, '`');
    fail_at(place_, "`", text_, "` ends where ", what, " should follow",
            what == "')'" ? "; inside [ ] or { }, put an expression with a comma in quotes" : "");
  }

  const std::string& text_;
  std::string_view rest_;
  const SourceLocation& place_;
  size_t descents_ = 0;
};

void check_length(const std::string& text, const SourceLocation& place) {
  if (text.size() > limits::kExpressionBytes) {
    fail_at(place, "the expression is longer than the limit of ", limits::kExpressionBytes, " bytes");
  }
}

}  // namespace

Expression parse_expression(const std::string& text, const SourceLocation& place) {
  check_length(text, place);
  return {Parser(text, place).whole(), text, place};
}

Pattern parse_pattern(const std::string& text, const SourceLocation& place) {
  check_length(text, place);
  Pattern pattern{.place = place};
  size_t start = 0;
  for (size_t open = text.find('{'); open != std::string::npos; open = text.find('{', start)) {
    const size_t close = text.find('}', open);
    if (close == std::string::npos) fail_at(place, "`", text, "` has a '{' with no '}'");
    pattern.literals.push_back(text.substr(start, open - start));
    pattern.holes.push_back(parse_expression(text.substr(open + 1, close - open - 1), place));
    start = close + 1;
  }
  pattern.literals.push_back(text.substr(start));
  return pattern;
}

}  // namespace accy::generator
