// Reads expressions and patterns from a document.
#pragma once

#include "document/fields.hpp"
#include "expression/syntax.hpp"
#include "support/lists.hpp"

namespace accy::generator {

inline Expression expression_of(const NodePtr& node) {
  return parse_expression(node->kind == Node::Kind::Null ? "null" : text_of(*node, "an expression"), node->place);
}

inline Pattern pattern_of(const NodePtr& node) {
  if (node->kind == Node::Kind::Map) fail_at(node->place, "put a pattern that starts with { in quotes");
  return parse_pattern(text_of(*node, "a pattern"), node->place);
}

template <typename Read>
auto list_of(const NodePtr& node, Read read) {
  return mapped(items_of(node), read);
}

inline std::optional<Expression> optional_expression(const NodePtr& node) {
  return node ? std::optional(expression_of(node)) : std::nullopt;
}

}  // namespace accy::generator
