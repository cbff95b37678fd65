// The expression language of family files, parsed. docs/family-file.md describes it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "document/document.hpp"

namespace accy::generator {

struct AstNode {
  enum class Kind { Integer, Float, Word, Name, Operator, Call };

  Kind kind = Kind::Integer;
  std::string text;  // an operator is spelled as in C, but for "?:" and "negate"
  std::vector<AstNode> operands;
  size_t depth = 1;
};

struct Expression {
  AstNode root;
  std::string text;
  SourceLocation place;
};

// Text with {expressions} in it. There is one more literal than there are holes.
struct Pattern {
  std::vector<std::string> literals;
  std::vector<Expression> holes;
  SourceLocation place;
};

Expression parse_expression(const std::string& text, const SourceLocation& place);
Pattern parse_pattern(const std::string& text, const SourceLocation& place);

}  // namespace accy::generator
